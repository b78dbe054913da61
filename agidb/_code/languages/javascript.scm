(class_heritage (_) @base)
(formal_parameters (identifier) @bind)
(field_definition property: (_) @name value: [(arrow_function) (function_expression)] @body) @function
(field_definition property: (_) @bind value: (_)? @value)
