from .base import Base, Log, Message

__all__ = ["Base", "Log", "Message"]
