job_sources = files(
)
