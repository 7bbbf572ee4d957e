# yaml-language-server: $schema=hypernorm.schema.json
name: shipments
version: 1
description: >
  Four made-up carriers report the same kind of record in four ways. Each feed has a few bad rows.
  The folder `later` has deliveries that look wrong: copy them into `feeds` and run again.

canonical_fields:
  shipment_id: {type: string, required: true}
  customer: {type: string}
  shipped_at: {type: timestamp, required: true}
  revenue: {type: decimal, places: 2, unit: usd}
  cargo_temp: {type: float, unit: celsius, kind: absolute, range: [-40, 150]}
  weight: {type: float, unit: kg, range: [0, null]}
  insured: {type: boolean}

connectors:
  acme:
    description: Already close to the canonical form.
    source: feeds/acme/*.csv
    mode: append
    field_mappings:
      id: shipment_id
      customer: customer
      shipped_at: shipped_at
      revenue_usd: revenue
      temp: cargo_temp
      weight_kg: weight
      insured: insured
    unit_declarations: {revenue: usd, cargo_temp: celsius, weight: kg}

  bergmann:
    description: Semicolons, decimal commas, euros, kelvin, and Berlin's clocks.
    source: feeds/bergmann/*.csv
    mode: append
    field_mappings:
      Sendung: shipment_id
      Kunde: customer
      Umsatz: revenue
      Temperatur: cargo_temp
      Gewicht: weight
      Versichert: insured
    templates: {shipped_at: "{Datum} {Uhrzeit}"}
    date_formats: {shipped_at: "%d.%m.%Y %H:%M"}
    timezone: Europe/Berlin
    numbers: {decimal: ",", thousands: "."}
    null_values: [k.A.]
    value_maps: {insured: {ja: true, nein: false}}
    unit_declarations: {revenue: eur, cargo_temp: kelvin, weight: g}

  chandra:
    description: Each record names its own currency and its own unit of weight.
    source: feeds/chandra/*.csv
    mode: append
    field_mappings:
      REF_NO: shipment_id
      PARTY: customer
      SHIP_DATE: shipped_at
      AMOUNT: revenue
      TEMP_F: cargo_temp
      WEIGHT: weight
      INSURED: insured
    date_formats: {shipped_at: "%m/%d/%Y %I:%M %p"}
    timezone: "+05:30"
    null_values: [N/A]
    unit_declarations:
      revenue: {from_field: CURRENCY}
      cargo_temp: fahrenheit
      weight: {from_field: UOM}

  dover:
    description: Nested JSON Lines, pence, tenths of a degree, and -999 for no value.
    source: feeds/dover/*.jsonl
    mode: append
    field_mappings:
      uid: shipment_id
      client.name: customer
      ts: shipped_at
      charge: revenue
      sensor.temp: cargo_temp
      weight_lb: weight
    date_formats: {shipped_at: epoch_ms}
    null_values: {cargo_temp: [-999]}
    unit_declarations:
      revenue: {unit: gbp, minor_units: true}
      cargo_temp: {unit: celsius, factor: 0.1}
      weight: lb
