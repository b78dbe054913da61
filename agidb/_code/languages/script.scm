; What JavaScript and TypeScript share.

; Definitions
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(class_declaration name: (_) @name body: (_) @body) @class
(method_definition
  name: [(property_identifier) (private_property_identifier)] @name
  body: (_) @body) @function
(method_definition "get" name: (_) @getter)
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)] @body) @function
(variable_declarator name: (identifier) @name value: (class) @body) @class
(variable_declarator name: (identifier) @name value: (object) @body) @object
(variable_declarator
  value: (object (pair
    key: (property_identifier) @name
    value: [(arrow_function) (function_expression)] @body) @function))
(export_statement "default" @name value: [(arrow_function) (function_expression)] @body) @function
(export_statement "default" @name value: (class) @body) @class
(export_statement "default" @name value: (object) @body) @object
(return_statement (_) @result)
(arrow_function body: (expression) @result)
[(arrow_function) (function_expression) (generator_function)] @closure
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @block
[(class_body) (object)] @members

; CommonJS, and methods that are assigned to a prototype or an object
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function) (function_expression)] @body
  (#any-of? @_exports "exports" "module.exports")) @function
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @bind)
  right: (_) @value
  (#any-of? @_exports "exports" "module.exports"))
(assignment_expression
  left: (member_expression) @_exports
  right: [(function_expression name: (_) @name) (class name: (_) @name)] @body
  (#eq? @_exports "module.exports")) @function
(assignment_expression
  left: (member_expression) @_exports
  right: (object (pair
    key: (property_identifier) @name
    value: [(arrow_function) (function_expression)] @body) @function)
  (#eq? @_exports "module.exports"))
(assignment_expression
  left: (member_expression
    object: (member_expression object: (_) @owner @label property: (_) @_prototype)
    property: (_) @name)
  right: (function_expression) @body
  (#eq? @_prototype "prototype")) @function
(assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)] @body
  (#not-any-of? @owner "exports" "module")) @function
(call_expression
  function: (_) @_require
  arguments: (arguments . (string (string_fragment) @source))
  (#any-of? @_require "require" "import")) @require

; Imports and exports
(import_statement (import_clause (identifier) @alias @default) source: (_) @source) @import
(import_statement (import_clause (namespace_import (_) @alias)) source: (_) @source) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias)))
  source: (_) @source) @import
(import_statement . source: (_) @source) @import
(export_statement
  (export_clause (export_specifier name: (_) @name alias: (_)? @alias))
  source: (_) @source) @import
(export_statement (namespace_export (_) @alias) source: (_) @source) @import
(export_statement "*" @public source: (_) @source) @import
(export_statement
  (export_clause (export_specifier name: (_) @value alias: (_) @export))
  !source)
(export_statement "default" @export value: [(identifier) (new_expression)] @value)
(export_statement "default" @export declaration: (_ name: (_) @value))
(export_statement "default" @export value: (call_expression arguments: (_ . (identifier) @value)))
(assignment_expression
  left: (member_expression property: (_) @export @default) @_exports
  right: [(identifier) @value (_ name: (_) @value) (call_expression) @value (new_expression) @value]
  (#eq? @_exports "module.exports"))
(assignment_expression
  left: (member_expression) @_exports
  right: (object (pair key: (property_identifier) @export value: (identifier) @value))
  (#eq? @_exports "module.exports"))

; Bindings
(variable_declarator name: (identifier) @bind value: (_)? @value)
(variable_declarator
  name: (object_pattern (shorthand_property_identifier_pattern) @bind @key)
  value: (_) @value)
(variable_declarator
  name: (object_pattern (pair_pattern key: (property_identifier) @key value: (identifier) @bind))
  value: (_) @value)
(variable_declarator
  name: (identifier)
  value: (object (pair key: (property_identifier) @bind value: (_) @value)))
(variable_declarator
  name: (identifier)
  value: (object (shorthand_property_identifier) @bind @value @alias @used))
(export_statement value: (object (shorthand_property_identifier) @bind @value @alias @used))
(shorthand_property_identifier_pattern) @bind
(pair_pattern value: (identifier) @bind)
(array_pattern (identifier) @bind)
(rest_pattern (identifier) @bind)
(assignment_pattern left: (identifier) @bind)
(arrow_function parameter: (_) @bind)
(catch_clause parameter: (identifier) @bind)
(for_in_statement left: (identifier) @bind right: (_) @each)
(assignment_expression left: (identifier) @assign right: (_) @value)
(assignment_expression left: (member_expression object: (this) property: (_) @field) right: (_) @value)

; Expressions
(member_expression object: (_) @of property: (_) @name) @member
(call_expression function: (_) @of) @call
(new_expression constructor: (_) @of @callee) @instance
(subscript_expression object: (_) @of) @index
(array . (new_expression) @of) @many
(parenthesized_expression (_) @of) @same
(await_expression (_) @of) @same
(assignment_expression right: (assignment_expression right: (_) @of) @same)
(variable_declarator value: (assignment_expression right: (_) @of) @same)
(ternary_expression consequence: (_) @of) @same
(ternary_expression alternative: (_) @of) @same
(binary_expression left: (_) @of operator: ["??" "||"]) @same
(binary_expression operator: ["??" "||"] right: (_) @of) @same

; Other uses
(decorator (identifier) @callee)
(primary_expression/identifier) @reference
(shorthand_property_identifier) @reference

; Why a name that is not found may be there
((identifier) @dynamic (#eq? @dynamic "exports"))
((member_expression object: (identifier) property: (_)) @dynamic (#eq? @dynamic "module.exports"))
(export_specifier name: (_) @unlisted !alias)
