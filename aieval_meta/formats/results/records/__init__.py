"""Results as AiEvalTestCaseCritRslt records."""
