data_sources += files(
  'bson.c',
  'csv.c',
  'csv_cell.c',
  'csv_rows.c',
  'dates.c',
  'input.c',
  'json.c',
  'json_amend.c',
  'json_split.c',
  'records.c',
)
