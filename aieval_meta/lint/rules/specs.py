"""Rules for YAML specs that sf would change or refuse. The spec's reader reports them."""

from aieval_meta.lint.rule import Rule

unquoted_value = Rule(
    "unquoted-value",
    "warning",
    """sf changes this value, because it has no quotes.

    sf reads YAML 1.2, so 00001026 becomes 1026, +14155550100 loses its plus, 12.50 becomes 12.5 and True becomes
    true [code]. A first word that starts with ! is dropped; quote that one yourself.

    Bad, in a YAML spec:
        - utterance: 00001026
    Good:
        - utterance: "00001026"
    """,
    fixable=True,
)

yaml_refused_by_sf = Rule(
    "yaml-refused-by-sf",
    "warning",
    """The spec can be read here, but sf refuses it.

    Its parser wants a space before a comment, indented lines inside quotes and brackets, LF or CRLF line ends, and
    fewer than 100 uses of one anchor [code].

    Bad, in a YAML spec:
        - utterance: "Is it ready?"# asked often
    Good:
        - utterance: "Is it ready?" # asked often
    """,
    fixable=True,
)

spec_not_utf8 = Rule(
    "spec-not-utf8",
    "warning",
    """The spec is not saved as UTF-8.

    sf reads every spec as UTF-8 [code], so it fails on UTF-16, which > writes in Windows PowerShell, and loses the
    accented letters of a code page. An encoding that was only guessed is not fixed: name it with --encoding.

    Bad, in a YAML spec saved as UTF-16:
        - utterance: Is the café open?
    Good:
        - utterance: Is the shop open?
    """,
    fixable=True,
)

xml_variable_keys = Rule(
    "xml-variable-keys",
    "error",
    """A spec's context variables have the keys of the XML, variableName and variableValue.

    sf reads only name and value, and leaves the others out of the XML [code]. This is said once for each file.

    Bad, in a YAML spec:
        - utterance: Is it ready?
          contextVariables:
            - {variableName: ShopCode, variableValue: North}
    Good:
        - utterance: Is it ready?
          contextVariables:
            - {name: ShopCode, value: North}
    """,
    fixable=True,
)

conversation_spec = Rule(
    "conversation-spec",
    "note",
    """The spec is conversation-level, so every command skips it.

    It has testScope: CONVERSATION_LEVEL, and goals in place of utterances [code]. It has no metadata type [doc].

    Bad, in a YAML spec:
        - conversationGoal: Hire a canoe.
    Good:
        - utterance: Can I hire a canoe?
    """,
)
