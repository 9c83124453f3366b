from pydantic import BaseModel, field_validator


class Ticket(BaseModel):
    question: str = ""
    draft: str | None = None
    rounds: int = 0

    @field_validator("draft")
    @classmethod
    def trimmed(cls, text: str | None) -> str | None:
        return text and text.strip()

    @property
    def words(self) -> int:
        return len((self.draft or "").split())


class Mail(BaseModel):
    draft: bool = True
