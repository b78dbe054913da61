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

; Why a name that is not found may be there
(module (function_definition name: (_) @dynamic (#eq? @dynamic "__getattr__")))
(assignment left: (_) @dynamic (#any-of? @dynamic "__getattr__" "__path__"))
(pattern_list (identifier) @dynamic (#eq? @dynamic "__getattr__"))
(import_from_statement name: (_) @dynamic (#match? @dynamic "__getattr__$"))
(call
  function: (identifier) @dynamic
  arguments: (argument_list) @_none
  (#any-of? @dynamic "globals" "locals" "vars")
  (#eq? @_none "()"))
(call function: (identifier) @dynamic (#eq? @dynamic "exec"))
(call
  function: (_) @_maker
  arguments: (argument_list (identifier) @dynamic)
  (#eq? @dynamic "__name__")
  (#not-match? @_maker "(?i)log|^(print|Flask|Blueprint|Celery)$"))
(subscript value: (_) @dynamic (#eq? @dynamic "sys.modules"))
(decorator (_) @dynamic (#match? @dynamic "global_enum$"))
(global_statement (identifier) @unlisted)
(as_pattern_target (identifier) @unlisted)
(as_pattern_target (_ (identifier) @unlisted))
(case_pattern (dotted_name . (identifier) @unlisted .))
(keyword_pattern (dotted_name . (identifier) @unlisted .))
(as_pattern (case_pattern) (identifier) @unlisted)
(named_expression name: (_) @unlisted)
(type_alias_statement left: (type [(identifier) @unlisted (generic_type (identifier) @unlisted)]))
(try_statement body: (block [(import_statement) (import_from_statement)] @guarded) (except_clause))
(try_statement
  (except_clause . (_) @_caught)
  (#match? @_caught "^[^\\n:]*(Import|ModuleNotFound|Attribute|Name)Error")) @guarded
(if_statement condition: (_) @_test (#match? @_test "hasattr\\(|getattr\\(")) @guarded
(conditional_expression (call function: (_) @_test) (#eq? @_test "hasattr")) @guarded
(assignment left: (attribute object: (_) @of attribute: (_) @planted) (#not-eq? @of "self"))
(call
  function: (identifier) @_set
  arguments: (argument_list . (_) @of . (string (string_content) @planted))
  (#eq? @_set "setattr"))
