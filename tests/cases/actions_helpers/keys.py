QUERY = "query"
DOCS = "docs"
RETRIEVAL = [QUERY, DOCS]


class Keys:
    ANSWER = "answer"
