"""A stand-in for the search client."""


class TavilyClient:
    def search(self, query, **_):
        return {"results": [dict.fromkeys(("title", "url", "content", "raw_content"), query)]}
