"""The languages that reports are written in."""

from enum import StrEnum


class Language(StrEnum):
    CHINESE = "zh"
    ENGLISH = "en"

    def say(self, english: str, chinese: str) -> str:
        return chinese if self == Language.CHINESE else english
