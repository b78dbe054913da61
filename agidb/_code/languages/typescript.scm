; Definitions
(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(type_alias_declaration name: (_) @name value: (object_type) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(internal_module name: (identifier) @name body: (_) @body) @namespace
(function_signature name: (_) @name) @function
(method_signature name: (property_identifier) @name) @function
(abstract_method_signature name: (property_identifier) @name) @function
(public_field_definition
  name: (_) @name
  value: [(arrow_function) (function_expression)] @body) @function
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(function_declaration return_type: (_) @returns)
(function_signature return_type: (_) @returns)
(arrow_function return_type: (_) @returns)
(function_expression return_type: (_) @returns)
(method_definition return_type: (_) @returns)
(method_signature return_type: (_) @returns)
(abstract_method_signature return_type: (_) @returns)
(function_type) @closure
(object_type) @members

(import_statement (import_require_clause (identifier) @alias source: (_) @source)) @import

; Bindings
(required_parameter pattern: (identifier) @bind type: (_)? @type)
(optional_parameter pattern: (identifier) @bind type: (_)? @type)
(required_parameter
  pattern: (object_pattern (shorthand_property_identifier_pattern) @bind @key)
  type: (_) @type)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @field type: (_) @type)
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @field type: (_) @type)
(variable_declarator name: (identifier) @bind type: (_) @type)
(public_field_definition name: (_) @bind type: (_)? @type value: (_)? @value)
(property_signature name: (property_identifier) @bind type: (_) @type)
(type_alias_declaration name: (_) @bind value: (_) @value)
(type_parameter name: (_) @bind @alias constraint: (constraint (_) @value)?)
(enum_body name: (property_identifier) @bind)
(enum_assignment name: (property_identifier) @bind)

; Expressions
(nested_type_identifier module: (_) @of name: (_) @name) @member
(generic_type name: (_) @of type_arguments: (_ (_) @argument)) @index
(array_type (_) @of) @many
(as_expression (_) . (_) @of) @instance
(type_annotation (_) @of) @same
(union_type (_) @of) @same
(intersection_type (_) @of) @same
(readonly_type (_) @of) @same
(parenthesized_type (_) @of) @same
(non_null_expression (_) @of) @same
(satisfies_expression . (_) @of) @same

(type_identifier) @reference

; Why a name that is not found may be there
(export_statement "=" @dynamic)
(ambient_declaration) @dynamic
(import_alias . (identifier) @unlisted)
(internal_module name: (nested_identifier)) @dynamic
(module name: (identifier) @unlisted)
