report = declare_dependency(dependencies: [base, jansson])
