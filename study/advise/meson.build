advise_sources = files(
  '../load/log_sample.c',
  'advise.c',
  'candidate.c',
  'candidate_json.c',
  'pattern.c',
  'plan.c',
  'propose.c',
  'subject.c',
  'traits.c',
  'usage.c',
  'wording.c',
)
