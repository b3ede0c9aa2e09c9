"""Parquet, in which Hugging Face keeps its data sets."""

from collections.abc import Iterator
from typing import Any

from pbdmt.corpus.compression import check_expansion
from pbdmt.corpus.formats.base import RecordFormat, seekable_copy
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record, flattened, keyed_by_language
from pbdmt.corpus.input_file import InputFile
from pbdmt.errors import PbdmtError

ROWS_A_BATCH = 1000


class Parquet(RecordFormat):
    name = "parquet"
    magic = r"PAR1[\x00-\x1f]"

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        return keyed_by_language(map(flattened, _objects(file)), reading)


def _objects(file: InputFile) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet  # slow to import

    with seekable_copy(file) as copy:
        try:
            table = parquet.ParquetFile(copy)
            row_groups = map(table.metadata.row_group, range(table.num_row_groups))
            unpacked_bytes = sum(group.total_byte_size for group in row_groups)
            check_expansion(file, file.path.stat().st_size, unpacked_bytes)
            for batch in table.iter_batches(ROWS_A_BATCH):
                yield from batch.to_pylist()
        except (ArrowException, OSError, UnicodeError) as error:
            raise PbdmtError(f"{file} cannot be read as Parquet ({error}).") from None
