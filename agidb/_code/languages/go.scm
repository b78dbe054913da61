; Definitions
(function_declaration name: (_) @name body: (_)? @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name
  body: (_)? @body) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name type: (interface_type) @body) @interface
(type_spec name: (_) @name type: (_) @body) @class
(field_declaration !name type: (_) @base)
(interface_type (type_elem . (_) @base .))
(function_declaration result: (_) @returns)
(method_declaration result: (_) @returns)
(method_elem result: (_) @returns)
[(func_literal) (function_type)] @closure
[(block) (if_statement) (for_statement) (type_switch_statement) (type_case) (expression_case)] @block
[(struct_type) (interface_type)] @members

; Imports
(import_spec !name path: (_) @source) @import
(import_spec name: [(package_identifier) (blank_identifier)] @alias path: (_) @source) @import
(import_spec name: (dot) @private path: (_) @source) @import

; Bindings
(parameter_declaration name: (_) @bind type: (_) @type)
(variadic_parameter_declaration name: (_) @bind)
(type_parameter_declaration name: (_) @bind @alias type: (_ (_) @value))
(field_declaration name: (_) @bind type: (_) @type)
(field_declaration !name type: [(type_identifier) @field (qualified_type name: (_) @field)] @type)
(type_alias name: (_) @bind type: (_) @value)
(var_spec (identifier) @bind type: (_)? @type)
(const_spec (identifier) @bind type: (_)? @type)
(var_spec . name: (_) @bind value: (_ . (_) @value))
(short_var_declaration left: (_ . (identifier) @bind) right: (_ . (_) @value))
(short_var_declaration left: (_ (identifier) @bind))
(range_clause left: (_ (identifier) @bind))
(range_clause left: (_ (_) . (identifier) @bind) right: (_) @each)
(type_switch_statement alias: (_ (identifier) @bind))

; Expressions
(selector_expression operand: (_) @of field: (_) @name) @member
(qualified_type package: (_) @of name: (_) @name) @member
(call_expression function: (_) @of) @call
(index_expression operand: (_) @of) @index
(slice_type element: (_) @of) @many
(array_type element: (_) @of) @many
(channel_type value: (_) @of) @many
(map_type value: (_) @of) @keyed
(composite_literal type: (_) @of) @instance
(type_assertion_expression type: (_) @of) @instance
(call_expression
  function: (identifier) @_make
  arguments: (_ . (_) @of)
  (#any-of? @_make "make" "new")) @instance
(pointer_type (_) @of) @same
(generic_type type: (_) @of) @same
(parenthesized_expression (_) @of) @same
(unary_expression operator: ["&" "*"] operand: (_) @of) @same
(parameter_list . (parameter_declaration type: (_) @of)) @same

; Other uses
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @callee)
(keyed_element key: (literal_element (identifier) @label))
[(identifier) (type_identifier)] @reference
