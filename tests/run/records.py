"""Tiny deliveries, with each record written as "id n rev"."""

FIELDS = {"id": {"type": "string"}, "n": {"type": "integer"}, "rev": {"type": "integer"}}
LENIENT = {"max_quarantined_percent": 100}


def csv(*records):
    return "id,n,rev\n" + "".join(f"{record.replace(' ', ',')}\n" for record in records)


def deliver(site, name, *records, exit=0):
    site.put(f"in/{name}", csv(*records))
    return site.run(exit)[name]
