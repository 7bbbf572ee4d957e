"""The `format` of a connector: what a file cannot say about itself."""

from typing import Literal

from pydantic import Field, field_validator

from hypernorm.contract.section import Section


class FileFormat(Section):
    """How a vendor's files are laid out. Every key is optional."""

    type: Literal["csv", "jsonl", "parquet"] | None = Field(
        None, description="Default: by the file's name."
    )
    delimiter: str | None = Field(None, description="Default: found from the mapped names.")
    encoding: str = Field("utf-8", description="A Python codec name, such as cp1252.")
    columns: tuple[str, ...] | None = Field(
        None, description="The column names of a file that has no header."
    )
    skip_after_header: int = Field(0, ge=0, description="Lines to pass over, such as unit rows.")
    footer_rows: int = Field(0, ge=0, description="Last lines to pass over, such as totals.")

    @field_validator("delimiter")
    @classmethod
    def _one_byte(cls, delimiter: str | None) -> str | None:
        if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
            raise ValueError('must be one ASCII character, such as ";" or "\\t" in double quotes')
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_codec(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f'"{encoding}" is not an encoding. Try cp1252 or utf-16') from None
        return encoding
