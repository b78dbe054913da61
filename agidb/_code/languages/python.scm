; Definitions
(function_definition name: (_) @name body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(decorated_definition definition: (_ name: (_) @name)) @decorated
(decorated_definition
  (decorator [(identifier) (attribute)] @_decorator)
  definition: (function_definition name: (_) @getter)
  (#match? @_decorator "property$"))
(function_definition return_type: (_) @returns)
(return_statement (_) @result)
(lambda) @closure
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block

; Imports
(import_statement name: (dotted_name) @source) @import
(import_statement name: (aliased_import name: (_) @source alias: (_) @alias)) @import
(import_from_statement module_name: (_) @source name: (dotted_name) @name) @import
(import_from_statement
  module_name: (_) @source
  name: (aliased_import name: (_) @name alias: (_) @alias)) @import
(import_from_statement module_name: (_) @source (wildcard_import) @public) @import

; Bindings
(parameters (identifier) @bind)
(lambda_parameters (identifier) @bind)
(typed_parameter (identifier) @bind type: (_) @type)
(default_parameter name: (identifier) @bind)
(typed_default_parameter name: (_) @bind type: (_) @type)
(list_splat_pattern (identifier) @bind)
(dictionary_splat_pattern (identifier) @bind)
(pattern_list (identifier) @bind)
(tuple_pattern (identifier) @bind)
(list_pattern (identifier) @bind)
(assignment left: (identifier) @bind right: (_) @value)
(assignment left: (identifier) @bind type: (_) @type)
(named_expression name: (_) @bind value: (_) @value)
(for_statement left: (identifier) @bind right: (_) @each)
(for_in_clause left: (identifier) @bind right: (_) @each)
(with_item value: (as_pattern . (_) @entered alias: (_ (identifier) @bind)))
(except_clause (as_pattern . (_) @type alias: (_ (identifier) @bind)))
(constrained_type . (type (identifier) @bind) (type) @value)
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @field)
  type: (_)? @type
  right: (_)? @value
  (#eq? @_self "self"))
(if_statement
  condition: (call
    function: (identifier) @_test
    arguments: (argument_list . (identifier) @bind . [(identifier) (attribute)] @type))
  consequence: (_) @within
  (#eq? @_test "isinstance"))
(elif_clause
  condition: (call
    function: (identifier) @_test
    arguments: (argument_list . (identifier) @bind . [(identifier) (attribute)] @type))
  consequence: (_) @within
  (#eq? @_test "isinstance"))

; Expressions
(attribute object: (_) @of attribute: (_) @name) @member
(call function: (_) @of) @call
(subscript value: (_) @of subscript: (_) @argument) @index
(generic_type (identifier) @of (type_parameter (_) @argument)) @index
(list . [(identifier) (call)] @of) @many
(list_comprehension body: (_) @of) @many
(type (_) @of) @same
(type (string (string_content) @of) @same)
(type (subscript (string (string_content) @of) @same))
(union_type (_) @of) @same
(binary_operator left: (_) @of operator: "|") @same
(binary_operator operator: "|" right: (_) @of) @same
(boolean_operator (_) @of) @same
(conditional_expression . (_) @of) @same
(conditional_expression (_) @of .) @same
(parenthesized_expression (_) @of) @same
(await (_) @of) @same
(assignment right: (assignment right: (_) @of) @same)
(call
  function: (identifier) @_copy
  arguments: (argument_list . (_) @of)
  (#any-of? @_copy "list" "tuple" "sorted" "reversed" "iter")) @same
(call
  function: (_) @_cast
  arguments: (argument_list . (_) @of . (_) .)
  (#any-of? @_cast "cast" "typing.cast" "t.cast")) @instance

; Other uses
(decorator (_) @callee)
(primary_expression/identifier) @reference
(type (string (string_content) @reference))
