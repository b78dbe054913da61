; This grammar leaves chains and types flat: a link with no @of applies to the node before it.

; Definitions
(class_definition name: (_) @name body: (_) @body) @class
(mixin_declaration (identifier) @name (class_body) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @enum
(extension_declaration class: (type_identifier) @owner) @extension
(program (function_signature name: (_) @name) @function . (function_body) @body)
(program (getter_signature name: (_) @name @getter) @function . (function_body) @body)
(lambda_expression parameters: (function_signature name: (_) @name) body: (_) @body) @function
((method_signature
  [(function_signature name: (_) @name)
   (getter_signature name: (_) @name)
   (setter_signature name: (_) @name)]) @function
 . (function_body) @body)
(declaration [(function_signature name: (_) @name) (getter_signature name: (_) @name)]) @function
(getter_signature name: (_) @getter)
((method_signature
  [(constructor_signature (identifier) @name . (formal_parameter_list))
   (factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @constructor
 . (function_body) @body)
(declaration
  [(constructor_signature (identifier) @name . (formal_parameter_list))
   (constant_constructor_signature (identifier) @name . (formal_parameter_list))
   (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))]
) @constructor
((method_signature (operator_signature)) @closure . (function_body))
(superclass (type_identifier) @base)
(mixins (type_identifier) @base)
(interfaces (type_identifier) @base)
(mixin_declaration (type_identifier) @base)
(function_signature [(type_identifier) (type_arguments) (nullable_type)] @returns . name: (_))
(getter_signature [(type_identifier) (type_arguments) (nullable_type)] @returns . name: (_))
[(function_expression) (function_type)] @closure
[(block) (for_statement)] @block

; Imports. A library and its parts see each other's names.
(import_specification (configurable_uri (uri) @source) (identifier) @alias) @import
(import_specification (configurable_uri (uri) @source @private) . (combinator)) @import
(import_specification (configurable_uri (uri) @source @private) .) @import
(library_export (configurable_uri (uri) @source @public)) @import
(part_directive (uri) @source @public) @import
(part_of_directive (uri) @source @whole) @import

; Bindings
(formal_parameter (identifier) @bind)
(formal_parameter [(type_identifier) (type_arguments) (nullable_type)] @type . (identifier) @bind)
(initialized_variable_definition name: (_) @bind)
(initialized_variable_definition name: (_) @bind (_) @value .)
(initialized_variable_definition
  [(type_identifier) (type_arguments) (nullable_type)] @type . name: (_) @bind)
(initialized_identifier . (identifier) @bind)
(initialized_identifier . (identifier) @bind (_) @value .)
(static_final_declaration . (identifier) @bind (_) @value .)
([(type_identifier) (type_arguments) (nullable_type)] @type
 . [(initialized_identifier_list (_ . (identifier) @bind))
    (static_final_declaration_list (_ . (identifier) @bind))])
(for_loop_parts name: (_) @bind (_) @each .)
(enum_constant name: (_) @bind)
(type_parameter (type_identifier) @bind @alias (type_bound (type_identifier) @value)?)
(catch_parameters (identifier) @bind)

; Expressions
(selector
  [(unconditional_assignable_selector (identifier) @name)
   (conditional_assignable_selector (identifier) @name)]) @member
((super) @of . (unconditional_assignable_selector (identifier) @name) @member)
(assignable_expression
  [(unconditional_assignable_selector (identifier) @name)
   (conditional_assignable_selector (identifier) @name)] @member)
("." . (type_identifier) @name @member)
(new_expression (type_identifier) @of . (identifier) @name @member)
(const_object_expression (type_identifier) @of . (identifier) @name @member)
(initializer_list_entry (super) @of . (identifier) @name @member)
(cascade_section . (cascade_selector (identifier) @name) @member)
(cascade_section) @same
(cascade_section (argument_part) @call)
(selector (argument_part)) @call
(new_expression (arguments) @call)
(const_object_expression (arguments) @call)
(initializer_list_entry (arguments) @call)
(selector (unconditional_assignable_selector (index_selector))) @index
((type_identifier) @of . (type_arguments (_) @argument .) @index)
(type_cast_expression (type_cast (_) @of .)) @instance
(selector "!") @same
(nullable_type) @same
(new_expression (arguments) @of) @same
(const_object_expression (arguments) @of) @same
(unary_expression . (await_expression) @of) @same
(await_expression (_) @of .) @same
(parenthesized_expression (_) @of .) @same

; Other uses
[(label) (constructor_param) (combinator) (library_name)] @label
(constructor_signature . (identifier) @label)
(constant_constructor_signature (identifier) @label)
(factory_constructor_signature (identifier) @label)
[(identifier) (type_identifier)] @reference

; Why a name that is not found may be there
(type_alias (type_identifier) @unlisted)
(extension_declaration name: (_) @unlisted)
(extension_type_declaration name: (_) @unlisted)
(mixin_application_class (identifier) @unlisted)
(program (setter_signature name: (_) @unlisted))
(program (identifier_list (identifier) @unlisted))
(program (function_signature name: (_) @unlisted))
