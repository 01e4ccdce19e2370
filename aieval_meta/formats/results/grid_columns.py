"""The columns of this product's result table, a row a case. docs/tables.md describes the layout."""

# Each maps a header to its place in the API's form of a run, a case or a row.
RUN_COLUMNS = {
    "Suite": "subjectName",
    "Suite Run Id": "runId",
    "Suite Status": "status",
    "Suite Start Time": "startTime",
    "Suite End Time": "endTime",
    "Suite Error Message": "errorMessage",
    "Suite Missing Work": "missingWork",
    "Suite Other Fields": "otherFields",
    "Suite Scored Under": "scoredUnder",
    "Suite Tested": "tested",
    "Suite Definition Parts": "suiteParts",
    "Suite Format Version": "formatVersion",
}
CASE_COLUMNS = {
    "Test Number": ("", "testNumber"),
    "Utterance": ("inputs", "utterance"),
    "Agent Response": ("generatedData", "outcome"),
    "Conversation History": ("inputs", "conversationHistory"),
    "Context Variables": ("inputs", "contextVariables"),
    "Other Inputs": ("inputs", "otherFields"),
    "Generated Topic": ("generatedData", "topic"),
    "Generated Actions": ("generatedData", "actionsSequence"),
    "Generated Response": ("generatedData", "generatedResponse"),
    "Invoked Actions": ("generatedData", "invokedActions"),
    "Session Id": ("generatedData", "sessionId"),
    "Other Generated Data": ("generatedData", "otherFields"),
    "Case Status": ("", "status"),
    "Case Start Time": ("", "startTime"),
    "Case End Time": ("", "endTime"),
    "Case Error Message": ("", "errorMessage"),
    "Case Other Fields": ("", "otherFields"),
}
# These follow a scorer's title and a colon, as in "Topic: Score".
MAIN_CHECK_COLUMNS = {
    "Score": "score",
    "Expected": "expectedValue",
    "Actual": "actualValue",
    "Reasoning": "metricExplainability",
    "Platform Result": "result",
}
CHECK_COLUMNS = MAIN_CHECK_COLUMNS | {
    "Name": "name",
    "Label": "metricLabel",
    "Metric Score": "metricScore",
    "Status": "status",
    "Start Time": "startTime",
    "End Time": "endTime",
    "Error Code": "errorCode",
    "Error Message": "errorMessage",
    "Generated Data": "generatedData",
    "Added By": "addedBy",
    "Judgement": "judgement",
    "Other Fields": "otherFields",
}
HOLDING_JSON = {"missingWork", "scoredUnder", "tested", "conversationHistory", "contextVariables", "judgement"}

SUITE_PART = "Suite Definition"  # see grid_suite.py

# These counts show when rows or columns have been deleted, which must not make a run pass.
RUN_ORDINAL, CASE_COUNT, CHECK_COUNT = "Suite Ordinal", "Suite Case Count", "Check Count"

# This product's view. It is worked out afresh on reading.
VERDICT, REASON = "Verdict", "Reason"
KNOWN, COUNTS_AS, MUST_PASS, ATTEMPTS = "Known Failure", "Case Counts As", "Must-Pass Case", "Case Attempts"
GATE_VIEW = (COUNTS_AS, KNOWN, MUST_PASS, ATTEMPTS)
CHECK_VIEW = (VERDICT, REASON, KNOWN, "Judge", "Judge Score", "Judge Reasoning")

CONTINUED = " (continued {})"  # for the rest of a text that is too long for a workbook's cell
HEADERS = (*RUN_COLUMNS, *CASE_COLUMNS, RUN_ORDINAL, CASE_COUNT, CHECK_COUNT, VERDICT, REASON, *GATE_VIEW, SUITE_PART)
