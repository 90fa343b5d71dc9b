"""A repository's tarball, read in memory and within limits."""

import gzip
import hashlib
import io
import re
import tarfile
import zlib
from dataclasses import dataclass, field

from marketnow_contract import models
from toolcast.runtime import fingerprint

UNPACKED_MIB = 100
FILES = 20_000


@dataclass
class Archive:
    files: dict[str, bytes] = field(default_factory=dict)
    """By path. A symbolic link's content is its target, as in git."""
    links: set[str] = field(default_factory=set)
    commit: str | None = None

    @property
    def sha256(self) -> str:
        return fingerprint({p: hashlib.sha256(data).hexdigest() for p, data in self.files.items()})


def unpack(tarball: bytes | None) -> Archive:
    if tarball is None:
        return Archive()
    try:
        # Reading to the end checks gzip's CRC, so a download that broke off is never reviewed.
        data = gzip.GzipFile(fileobj=io.BytesIO(tarball)).read((UNPACKED_MIB << 20) + 1)
        if len(data) > UNPACKED_MIB << 20:
            raise _too_large()
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", errors="backslashreplace") as tar:
            return _members(tar)
    except (OSError, EOFError, zlib.error, tarfile.TarError, ValueError) as error:
        raise models.ReviewUnavailableError("The repository's archive is damaged.") from error


def _members(tar: tarfile.TarFile) -> Archive:
    archive, size = Archive(), 0
    for member in tar:
        size += member.size  # a sparse member claims more than the archive holds
        if size > UNPACKED_MIB << 20 or len(archive.files) > FILES:
            raise _too_large()
        path = member.name.partition("/")[2] or member.name  # without the top folder
        if member.issym() or member.islnk():
            archive.files[path] = member.linkname.encode()
            archive.links.add(path)
        elif content := tar.extractfile(member):
            archive.files[path] = content.read()
    if len(archive.files) > FILES:
        raise _too_large()
    commit = tar.pax_headers.get("comment", "")  # where `git archive` puts it
    archive.commit = commit if re.fullmatch(r"[0-9a-f]{40,64}", commit) else None
    return archive


def _too_large() -> Exception:
    return models.RepositoryTooLargeError(
        f"It unpacks to over {UNPACKED_MIB} MiB or {FILES} files."
    )
