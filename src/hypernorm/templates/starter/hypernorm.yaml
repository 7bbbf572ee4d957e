# yaml-language-server: $schema=hypernorm.schema.json

# What each column of your table means.
canonical_fields:
  id: {type: string, required: true}
  day: {type: date, required: true}
  revenue: {type: decimal, places: 2, unit: usd}

# How each vendor spells it.
connectors:
  first_vendor:
    source: feeds/first_vendor/*.csv
    field_mappings:  # the vendor's column: your field
      OrderNo: id
      OrderDate: day
      Total: revenue
    unit_declarations:
      revenue: eur
