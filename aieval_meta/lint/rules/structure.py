"""Manuals for the faults that readers and the engine find, before or beside the model."""

from aieval_meta.lint.rule import Rule

xml_syntax = Rule(
    "xml-syntax",
    "error",
    """The file is not well-formed XML.

    A deploy cannot read it. The usual causes are a bare &, a merge conflict and a file cut short.

    Bad:
        <utterance>Tents & tarps?</utterance>
    Good:
        <utterance>Tents &amp; tarps?</utterance>
    """,
)

doctype = Rule(
    "doctype",
    "error",
    """The file has a DOCTYPE.

    Metadata has no DTD. Entities can pull in other files or fill the memory, so none is ever loaded here.

    Bad, as a whole file:
        <!DOCTYPE AiEvalTestCaseCritRslt>
        <AiEvalTestCaseCritRslt><name>coherence</name></AiEvalTestCaseCritRslt>
    Good:
        <AiEvalTestCaseCritRslt><name>coherence</name></AiEvalTestCaseCritRslt>
    """,
)

yaml_syntax = Rule(
    "yaml-syntax",
    "error",
    """The spec is not well-formed YAML, or is over the limits on nesting and aliases.

    sf cannot read it either [code]. Most often a text has a colon in it and needs quotes.

    Bad, in a YAML spec:
        - utterance: Question: is it ready?
    Good:
        - utterance: "Question: is it ready?"
    """,
)

table_syntax = Rule(
    "table-syntax",
    "error",
    """The table cannot be split into cells under a header.

    With an open quote, no Utterance header, or values above the header or under none, any reading would be a guess.
    Upload files start with a header row [seen]. Two cells above the header may be a title, so they are a warning.

    Bad, as a table:
        Utterance,Expected Topic
        Hello, is it in?,Bookings
    Good:
        Utterance,Expected Topic
        "Hello, is it in?",Bookings
    """,
)

wrong_root = Rule(
    "wrong-root",
    "error",
    """The file holds something other than a test definition or a result record.

    The root element must be the metadata type that the file's suffix names [doc]. A YAML spec needs testCases [code].

    Bad, as a whole file:
        <TestResult><name>coherence</name></TestResult>
    Good:
        <AiEvalTestCaseCritRslt><name>coherence</name></AiEvalTestCaseCritRslt>
    """,
)

wrong_namespace = Rule(
    "wrong-namespace",
    "error",
    """The root element is not in the metadata namespace.

    The Metadata API knows its types only there [code]. Result records may leave the namespace out.

    Bad, as the root tag:
        <AiEvaluationDefinition>
    Good:
        <AiEvaluationDefinition xmlns="http://soap.sforce.com/2006/04/metadata">
    """,
)

unknown_element = Rule(
    "unknown-element",
    "error",
    """An element or key is not part of the format, or a column is nearly a known one.

    A deploy rejects an unknown element, and sf drops an unknown key without a warning [code]. AiTestingDefinition has
    no public WSDL, so in its XML this is a warning.

    Bad:
        <expectation><name>topic_sequence_match</name><expectedvalue>Bookings</expectedvalue></expectation>
    Good:
        <expectation><name>topic_sequence_match</name><expectedValue>Bookings</expectedValue></expectation>
    """,
)

doubled_element = Rule(
    "doubled-element",
    "error",
    """An element, key or column that may occur once occurs twice.

    The WSDL has room for one [code]. In a spec or a table, one of the two values would be lost.

    Bad:
        <utterance>Is it in?</utterance>
        <utterance>Is it in yet?</utterance>
    Good:
        <utterance>Is it in yet?</utterance>
    """,
)

missing_element = Rule(
    "missing-element",
    "error",
    """A required element or key is missing.

    The guide requires it [doc]. Without the suite's name, a deploy says "Required fields are missing: [MasterLabel]"
    [reported].

    Bad:
        <expectation><label>Reads well</label></expectation>
    Good:
        <expectation><label>Reads well</label><name>coherence</name></expectation>
    """,
)

invalid_value = Rule(
    "invalid-value",
    "error",
    """A value has the wrong type or shape.

    Numbers, indexes and flags are typed in the WSDL [code], and lists in a spec or a cell must be lists.

    Bad:
        <number>one</number>
    Good:
        <number>1</number>
    """,
)

stray_content = Rule(
    "stray-content",
    "warning",
    """Text is between elements, or an element has an attribute.

    The format has no place for either [code], so it never reaches the test.

    Bad:
        <expectation>Reads well<name>coherence</name></expectation>
    Good:
        <expectation><label>Reads well</label><name>coherence</name></expectation>
    """,
)

split_elements = Rule(
    "split-elements",
    "warning",
    """Another element is between two of a repeated kind.

    Other metadata types then fail with "Element ... is duplicated" [reported]. The fix moves them together.

    Bad:
        <expectation><name>coherence</name></expectation>
        <number>1</number>
        <expectation><name>conciseness</name></expectation>
    Good:
        <expectation><name>coherence</name></expectation>
        <expectation><name>conciseness</name></expectation>
        <number>1</number>
    """,
    fixable=True,
)

text_cut_by_comment = Rule(
    "text-cut-by-comment",
    "warning",
    """A # inside unquoted YAML text starts a comment.

    sf reads the text only up to there [code], so the agent is asked half a question.

    Bad, in a YAML spec:
        - utterance: Where is booking #4411?
    Good:
        - utterance: "Where is booking #4411?"
    """,
)

guessed_encoding = Rule(
    "guessed-encoding",
    "note",
    """The file is not Unicode, so its encoding was guessed.

    Excel saves plain CSV in the machine's code page. Check the accented letters, or name it with --encoding.

    Bad, as a table saved in Windows-1252:
        Utterance,Expected Topic
        ¿Está libre la canoa el sábado?,Bookings
    Good:
        Utterance,Expected Topic
        Is the canoe free on Saturday?,Bookings
    """,
)

sheet_reading = Rule(
    "sheet-reading",
    "note",
    """A header or cell of a table was read as something other than its exact text.

    A header named by --map, history typed as lines, a label, none, N/A and - are read as a tester means them, and
    a draft's rows without an utterance are skipped. Hidden rows are read, with a warning.
    Check that the reading is right.

    Bad, as a table:
        Utterance,Expected Topic,Expected Actions
        Is the canoe free on Saturday?,Bookings,N/A
    Good:
        Utterance,Expected Topic,Expected Actions
        Is the canoe free on Saturday?,Bookings,
    """,
)

own_column = Rule(
    "own-column",
    "note",
    """A column or sheet is the team's own, and is left out.

    Teams keep notes beside their cases. Check that nothing in it was meant as an expectation.

    Bad, as a table:
        Utterance,Area
        Is the canoe free?,Bookings
    Good:
        Utterance,Expected Topic
        Is the canoe free?,Bookings
    """,
)

changed_cell = Rule(
    "changed-cell",
    "warning",
    """A spreadsheet changed what was typed into a cell.

    It turns 007 into 7 and 3/4 into a date. A number is read as its digits, with this warning. A date, an
    error value and a number too long to be exact are errors, because what was typed is gone. So are question
    marks in place of letters. Format the column as Text, type the value again, and save as .xlsx or CSV UTF-8.

    Bad, as typed into a workbook:
        Utterance,Expected Topic
        007,Bookings
    Good:
        Utterance,Expected Topic
        '007,Bookings
    """,
)

house_rule = Rule(
    "house-rule",
    "error",
    """The file breaks a rule of the XSD given with --schema.

    The evidence is your team's own. For example, your schema may require a description on every suite.

    Bad, under that schema:
        <description></description>
    Good:
        <description>Booking and returning gear</description>
    """,
)

unknown_silence = Rule(
    "unknown-silence",
    "warning",
    """A comment silences a rule that does not exist.

    It has no effect, though it looks as if it had.

    Bad:
        <!-- aieval-meta: ignore empty-actions -->
        <number>1</number>
    Good:
        <!-- aieval-meta: ignore empty-action-list -->
        <number>1</number>
    """,
)
