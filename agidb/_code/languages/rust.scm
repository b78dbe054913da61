; Definitions
(function_item name: (_) @name body: (_) @body) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name . (macro_rule) @body) @function
(struct_item name: (_) @name) @class
(union_item name: (_) @name) @class
(enum_item name: (_) @name body: (_) @body) @enum
(trait_item name: (_) @name body: (_) @body) @interface
(mod_item name: (_) @name body: (_) @body) @namespace
(impl_item type: (_) @owner) @extension
(impl_item trait: (_) @base)
(trait_item bounds: (_ (_) @base))
(function_item return_type: (_) @returns)
(function_signature_item return_type: (_) @returns)
(closure_expression) @closure
[(block) (match_arm) (if_expression) (while_expression) (for_expression)] @block
(enum_variant body: (_) @members)

; Imports
(use_declaration argument: (_) @source @label) @import
(mod_item name: (_) @name @label !body) @import

; Bindings
(parameter pattern: (identifier) @bind type: (_) @type)
(closure_parameters (identifier) @bind)
(let_declaration pattern: (identifier) @bind type: (_)? @type value: (_)? @value)
(let_declaration
  pattern: (tuple_struct_pattern type: (_) @_some (identifier) @bind)
  value: (_) @value
  (#any-of? @_some "Some" "Ok"))
(let_condition
  pattern: (tuple_struct_pattern type: (_) @_some (identifier) @bind)
  value: (_) @value
  (#any-of? @_some "Some" "Ok"))
(for_expression pattern: (identifier) @bind value: (_) @each)
(tuple_struct_pattern type: (_) (identifier) @bind (#match? @bind "^[a-z_]"))
(tuple_pattern (identifier) @bind (#match? @bind "^[a-z_]"))
(field_pattern [(shorthand_field_identifier) (identifier)] @bind)
(ref_pattern (identifier) @bind)
(mut_pattern (identifier) @bind)
(reference_pattern (identifier) @bind)
(field_declaration name: (_) @bind type: (_) @type)
(enum_variant name: (_) @bind)
(const_item name: (_) @bind type: (_) @type value: (_)? @value)
(static_item name: (_) @bind type: (_) @type value: (_)? @value)
(type_item name: (_) @bind type: (_) @value)
(type_parameter name: (_) @bind @alias bounds: (_)? @value)
(where_predicate left: (type_identifier) @assign bounds: (_) @value)

; Expressions
(field_expression value: (_) @of field: (_) @name) @member
(scoped_identifier path: (_) @of name: (_) @name) @member
(scoped_type_identifier path: (_) @of name: (_) @name) @member
(scoped_identifier path: (self) @source @require)
(call_expression function: (_) @of) @call
(index_expression . (_) @of) @index
(generic_type type: (_) @of type_arguments: (_ [(_type) (type_identifier)] @argument)) @index
(array_type element: (_) @of) @many
(struct_expression name: (_) @of @callee) @instance
(generic_function function: (_) @of) @same
(generic_type_with_turbofish type: (_) @of) @same
(reference_type type: (_) @of) @same
(dynamic_type trait: (_) @of) @same
(abstract_type trait: (_) @of) @same
(trait_bounds (_) @of) @same
(reference_expression value: (_) @of) @same
(unary_expression "*" (_) @of) @same
(try_expression (_) @of) @same
(await_expression (_) @of) @same
(parenthesized_expression (_) @of) @same
(call_expression
  function: (_) @_wrap
  arguments: (_ . (_) @of)
  (#any-of? @_wrap "Some" "Ok" "Box::new" "Rc::new" "Arc::new" "RefCell::new" "Mutex::new")) @same

; A macro's arguments are only tokens.
(token_tree ["." "::"] . (identifier) @name @member)
(token_tree (identifier) @of . (token_tree . "(") @call)

; Other uses
(macro_invocation macro: (_) @callee)
(attribute_item) @label
[(identifier) (type_identifier)] @reference

; Why a name that is not found may be there
(source_file [(macro_invocation) (expression_statement (macro_invocation))] @dynamic)
(extern_crate_declaration (identifier) @unlisted)
(attribute
  (identifier) @_derive
  arguments: (token_tree (identifier) @dynamic)
  (#eq? @_derive "derive")
  (#not-any-of? @dynamic
    "Clone" "Copy" "Debug" "Default" "Eq" "Hash" "Ord" "PartialEq" "PartialOrd" "Error"
    "Serialize" "Deserialize" "serde"))
(macro_definition name: (_) @planted)
