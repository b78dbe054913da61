"""Files as cameras, phones and recorders leave them, whole or not."""

import io
import subprocess
import sys

import numpy as np
import pytest
from media_samples import RATE, encoded, picture, saved, scenes, tone, toys, wav
from PIL import Image

import agidb
from agidb import hdc


def seen(**file):
    encoders = toys()
    agidb.media.perceive(encoders, **file)
    return np.concatenate(encoders.video.seen).astype(int)


def heard(file):
    encoders = toys()
    agidb.media.perceive(encoders, audio=file)
    return encoders.audio.heard


def image_bytes(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def scene_of(frame):
    return min(range(12), key=lambda seed: np.abs(frame - picture(seed, 32)).mean())


@pytest.mark.parametrize(
    ("format", "mode"),
    [(one, "RGB") for one in ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF")]
    + [("PNG", "P"), ("PNG", "RGBA"), ("JPEG", "CMYK")],
)
def test_an_image_reads_the_same_whatever_its_format_or_name(tmp_path, format, mode):
    image = Image.fromarray(picture(1, 256)).convert(mode)
    for given in (saved(tmp_path / "100%d.jpg", image_bytes(image, format)), image):
        assert np.abs(seen(image=given) - seen(image=picture(1, 256))).mean() < 8


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_photo_that_was_taken_sideways_is_set_upright(orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = image_bytes(Image.fromarray(np.rot90(picture(1, 256), turns)), "JPEG", exif=exif)
    for given in (file, io.BytesIO(file), Image.open(io.BytesIO(file))):
        assert np.abs(seen(image=given) - seen(image=picture(1, 256))).mean() < 8


def test_pillows_deep_and_damaged_images():
    grey = picture(1)[..., 0]
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    assert np.array_equal(seen(image=deep), seen(image=grey))
    with pytest.raises(agidb.InputError, match="damaged"):
        seen(image=Image.open(io.BytesIO(halved(image_bytes(GRAINY, "JPEG")))))


def test_what_is_transparent_is_white():
    logo = np.zeros((64, 64, 4), np.uint8)
    logo[:32, :, 3] = 255
    (frame,) = seen(image=image_bytes(Image.fromarray(logo), "PNG"))
    assert (frame[:12].max(), frame[20:].min()) == (0, 255)


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        ("mp4", "mpeg4"),
        ("mp4", "libx264"),
        ("webm", "libvpx"),
        ("mpegts", "libx264"),
        ("h264", "libx264"),
    ],
)
def test_frames_are_taken_evenly(format, codec):
    clip = encoded(scenes(*range(8), rate=25), format=format, codecs=(codec,), rate=25)
    assert list(map(scene_of, seen(video=clip))) == list(range(8))


def test_a_recording_that_states_no_length_is_read_whole():
    clip = encoded(scenes(1, 2, 3, 4), format="webm", codecs=("libvpx",), live="1")
    assert list(map(scene_of, seen(video=clip))) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "file",
    [
        wav(tone(3, 2, 44_100), 44_100, channels=2),
        wav(tone(3, 2, 8000), 8000),
        encoded(samples=tone(3, 2), format="mp3", codecs=(None, "libmp3lame"))
        + b"TAG"
        + bytes(125),
        encoded(samples=tone(3, 2), format="ogg", codecs=(None, "libopus")),
        encoded(scenes(1), tone(3, 2), codecs=("mpeg4", "aac")),
        wav(tone(3, 2)).replace(b"data", b"LIST\x10\0\0\0INFOINAM\4\0\0\0\xe9t\xe9\0data", 1),
    ],
    ids=["stereo", "telephone", "tagged", "opus", "clip", "title in Latin-1"],
)
def test_a_sound_is_heard_in_mono_at_16_khz(file):
    (samples,) = heard(file)
    assert len(samples) == pytest.approx(2 * RATE, rel=0.1)
    assert np.abs(np.fft.rfft(samples[:RATE])).argmax() == 500


def test_a_long_sound_is_cut_at_a_pause_and_none_is_lost():
    parts = heard(wav(np.concatenate([tone(1, 8.5), np.zeros(RATE // 4), tone(2, 13)])))
    assert 8.5 < len(parts[0]) / RATE < 8.75
    assert max(map(len, parts)) <= 10 * RATE
    assert sum(map(len, parts)) == 21.75 * RATE


def test_following_gives_one_perception_an_interval():
    sound = np.concatenate([np.zeros(6 * RATE), tone(1, 6)])
    steps = list(agidb.media.follow(toys(), encoded(scenes(1, 2, 3, 4), sound), 1.5))
    assert ["audio" in step.signatures for step in steps] == [False] * 4 + [True] * 4
    sights = [step.signatures["video"] for step in steps]
    changes = [hdc.hamming(a, b) > 2000 for a, b in zip(sights, sights[1:], strict=False)]  # noqa: RUF007
    assert changes == [False, True] * 3 + [False]
    assert len(list(agidb.media.follow(toys(), wav(sound), 1))) == 12


@pytest.fixture
def db(open_db):
    return open_db(media=toys())


def test_silence_is_stored_and_said_to_be_so(db):
    silence = wav(np.zeros(RATE))
    with pytest.warns(agidb.MediaWarning, match="silent") as warned:
        ids = [db.observe_multimodal(audio=silence)]
    assert warned[0].filename == __file__
    ids += [db.observe_multimodal(video=encoded(scenes(1), one)) for one in (None, np.zeros(RATE))]
    assert [db.get(id).media[0].silent for id in ids] == [True] * 3
    with pytest.raises(agidb.InputError, match="silent"):
        db.recall(audio=silence)


def halved(content):
    return content[: len(content) // 2]


GRAINY = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))


@pytest.mark.parametrize(
    ("kind", "content", "says"),
    [
        ("image", b"", "empty"),
        ("image", b"Dear diary, " * 100, "no image format"),
        ("image", halved(image_bytes(GRAINY, "JPEG")), "damaged"),
        ("image", halved(image_bytes(GRAINY, "PNG")), "damaged"),
        ("image", wav(tone(1)), "no picture"),
        ("video", wav(tone(1)), "no picture"),
        ("audio", encoded(scenes(1)), "no sound"),
        ("audio", wav(np.zeros(0)), "damaged"),
        ("video", halved(encoded(scenes(1, 2, 3))), "damaged"),
        ("video", halved(encoded(scenes(*range(9)), format="matroska")), "ends after"),
        ("video", b"ffconcat version 1.0\nfile clip.mp4\n", "no video format"),
        ("video", encoded([picture(1, 16)] * 3700, rate=1), "limit of 60 minutes"),
        ("audio", wav(np.zeros(3700 * 50), rate=50), "limit of 60 minutes"),
        ("image", b"P5 12000 12000 255\n" + bytes(100), "pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_nothing_is_stored(db, tmp_path, monkeypatch, kind, content, says):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "clip.mp4", encoded(scenes(1)))
    with pytest.raises(agidb.InputError, match=f"bad.bin.*{says}"):
        db.observe_multimodal(text="caption", **{kind: saved(tmp_path / "bad.bin", content)})
    assert not list(db.between())


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"image": "no such.png"}, "cannot read"),
        ({"image": "."}, "not a plain file"),
        ({"video": "https://example.invalid/a.mp4"}, "download"),
        ({"image": np.zeros((3, 9, 9), np.uint8)}, "channels last"),
        ({"image": np.zeros((9, 9, 3))}, "uint8"),
        ({"audio": np.zeros(100)}, "path or bytes"),
    ],
)
def test_what_is_no_file_is_refused(db, given, says):
    with pytest.raises(agidb.InputError, match=says):
        db.observe_multimodal(**given)


def test_a_program_with_text_alone_loads_no_decoder_or_model(tmp_path):
    program = (
        "import sys, agidb; db = agidb.open(sys.argv[1], encoder='lexical');"
        "db.observe('tea'); db.recall('tea'); db.sense('tea'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).split()
    assert "apsw" in loaded
    assert not {"av", "onnxruntime", "scipy", "torch"}.intersection(loaded)


def test_without_the_extra_text_works_and_media_name_it(open_db, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    db = open_db()
    db.observe_multimodal(text="Just words")
    for call in (db.observe_multimodal, db.recall, db.sense):
        with pytest.raises(agidb.EncoderError, match="media extra"):
            call(image=picture(1))
