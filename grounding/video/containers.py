"""Opening a video file, and taking packets and frames from it in spite of damage.

A video file holds *packets*, one compressed frame each, in the order in which they are decoded. That can differ from
the order in which they are shown, which each packet's presentation timestamp (*pts*) gives in ticks of the stream's
clock. Decoding can start only at a *key frame*.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av

from kgtool_support.errors import KgtoolError

LOCAL_ONLY = {"protocol_whitelist": "file"}  # A playlist must not send the decoder to the network.


@contextmanager
def video_stream(path: Path) -> Iterator[av.VideoStream]:
    """A file's main video stream, at its start. Raises `KgtoolError` if the file has none."""
    with av.open(str(path.resolve()), options=LOCAL_ONLY) as container:
        stream = container.streams.best("video")
        # FFmpeg will render a text file as a film of a terminal, and offers an album's cover as a stream.
        is_text = container.format.name == "tty"
        is_cover = stream is not None and stream.disposition & av.stream.Disposition.attached_pic
        if not isinstance(stream, av.VideoStream) or is_text or is_cover or not stream.codec_context:
            raise KgtoolError(f"{path}: this is not a video or image, or it is cut short (it has no video stream).")
        yield stream


def has_free_clock(stream: av.VideoStream) -> bool:
    """Whether the file is a headerless stream, such as MPEG-TS, which may be cut or joined at any point."""
    return bool(stream.container.format.flags & av.format.Flags.ts_discont.value)


def packets_of(stream: av.VideoStream | av.AudioStream) -> Iterator[av.Packet]:
    """A stream's packets, up to where the file is cut.

    A packet that is marked as corrupt is left out only if it is the last. The mark is also put on a whole packet at the
    seam of two joined files.
    """
    assert isinstance(stream.container, av.container.InputContainer)
    held: list[av.Packet] = []
    with suppress(av.InvalidDataError):
        for packet in stream.container.demux(stream):
            if packet.size:
                yield from held
                held = [packet]
    yield from (packet for packet in held if not packet.is_corrupt)


def numbered_frames(stream: av.VideoStream, packets: Iterable[tuple[int, av.Packet]]) -> Iterator[av.VideoFrame]:
    """Decode numbered packets. Each frame's `pts` is the number of its packet, and a damaged packet gives no frame.

    Once the last frame has been taken, the decoder is ready to start afresh.
    """
    decoder = stream.codec_context
    for number, packet in packets:
        packet.pts = number
        yield from _decode(decoder, packet)
    yield from _decode(decoder, None)
    decoder.flush_buffers()


def _decode(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """The frames that a packet completes or, with no packet, those that the decoder is still holding back."""
    try:
        return [frame for frame in decoder.decode(packet) if frame.pts is not None]
    except av.FFmpegError:
        return []
