report = declare_dependency(
  link_with: static_library('report', '../base/output.c', dependencies: [base, jansson, libmd]),
  dependencies: [base, jansson, libmd],
)
