"""The files that the brain evaluations read, in the forms that other programs write."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform

import agidb
from agidb.evals.brain import arrays, captions, matrices, networks, tables
from agidb.evals.brain.arrays import ArraySource

PAIRS = np.stack([pdist(points) for points in np.random.default_rng(0).normal(size=(6, 5, 3))])
SQUARES = np.stack([squareform(pairs) for pairs in PAIRS])


def written(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def read_matrices(path, selection=""):
    return matrices.read_matrices(ArraySource.parse(f"{path}{selection}"), [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,,\n-3,NaN,4e1,\n,,,\n",
        "a,b,c\n%,%,%\n1.5,2,#N/A\n-3,,40\n",
        "# a comment\r\n 1.5   2 NA\r\n\r\n-3 n/a 40\r\n",
        "a;b;c\n1,5;2;\n-3;;40\n",
        "My study\n\na\tb\tc\n1.5\t2\tnan\n-3\tnan\t40\n",
        ",0,1,2\n0,1.5,2,\n1,-3,,40\n",
        "0,1,2\n1.5,2,\n-3,,40\n",
        "time,a,b,c,\n0,1.5,2,,\n1.49,-3,,40,\n",
        '"a" "b" "c"\n"x" 1.5 2 NA\n"y" -3 NA 40\n',
    ],
)
def test_a_table_gives_its_numbers_alone(tmp_path, text, encoding):
    table = tables.read_numbers(written(tmp_path, "table.csv", text, encoding))
    np.testing.assert_array_equal(table.values, [[1.5, 2, np.nan], [-3, np.nan, 40]])
    assert table.headings in (None, ["a", "b", "c"], ["0", "1", "2"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,x\n", "line 2: 'x' is not a number"),
        ("1,2\n3,4,5\n", "line 2: 3 values"),
        ("1,x,2\n3,4,5\n", "line 1: 'x' is not a number"),
        ("#DIV/0!,2\n3,4\n", "line 1: '#DIV/0!' is not a number"),
        ("1,2\n,\n3,4\n", "line 2: the row is empty"),
        ("a,b\n", "no rows of numbers"),
        ("café,b\n1,2\n", "save it as UTF-8"),
    ],
)
def test_a_bad_table_is_refused_by_line(tmp_path, text, message):
    with pytest.raises(agidb.InputError, match=message):
        tables.read_numbers(written(tmp_path, "table.csv", text, "cp1252"))


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_nothing_is_unpickled(tmp_path, name, save):
    save(tmp_path / name, np.array([Touching(tmp_path / "touched")]))
    with pytest.raises(agidb.InputError, match="never loaded"):
        read_matrices(tmp_path / name)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.nii"])
@pytest.mark.parametrize("content", ["", "PK\x03\x04 cut short", "MATLAB 5.0" * 30])
def test_a_damaged_file_is_refused(tmp_path, name, content):
    with pytest.raises(agidb.InputError, match="save"):
        read_matrices(written(tmp_path, name, content))


def test_a_choice_of_variables_is_left_to_the_user(tmp_path):
    path = tmp_path / "both.npz"
    np.savez(path, first=SQUARES[0], rest=SQUARES[1:], colour=np.zeros(3))
    with pytest.raises(agidb.InputError, match=r"first .*rest .*as in both.npz:first"):
        read_matrices(path)
    with pytest.raises(agidb.InputError, match="no variable 'second'; it has first, rest"):
        read_matrices(path, ":second")
    assert np.allclose(read_matrices(path, ":rest[1:3]"), PAIRS[2:4])
    parts = [ArraySource.parse(f"{path}{part}") for part in ("", ":first", ":rest")]
    assert len({arrays.digest([part]) for part in parts}) == 3


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (PAIRS[0], PAIRS[:1]),
        (PAIRS[0, :, np.newaxis], PAIRS[:1]),
        (np.tril(SQUARES[0]), PAIRS[:1]),
        (PAIRS, PAIRS),
        (SQUARES, PAIRS),
        (np.moveaxis(SQUARES, 0, 2), PAIRS),
        (np.moveaxis(SQUARES[:5], 0, 2), PAIRS[:5]),
    ],
)
def test_matrices_come_in_any_layout(tmp_path, array, expected):
    np.save(tmp_path / "matrices.npy", array)
    np.testing.assert_allclose(read_matrices(tmp_path / "matrices.npy"), expected)


def test_a_struct_array_is_subjects_by_sessions(tmp_path):
    structs = np.empty(6, [("title", object), ("distances", object)])
    for index, square in enumerate(SQUARES):
        structs[index] = ("x" * (index + 1), square)
    savemat(tmp_path / "study.mat", {"results": structs.reshape(3, 2)})
    assert np.allclose(read_matrices(tmp_path / "study.mat"), PAIRS.reshape(3, 2, -1).mean(axis=1))
    assert np.allclose(read_matrices(tmp_path / "study.mat", ":results[:, 1]"), PAIRS[1::2])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (1 - SQUARES[0], "holds similarities"),
        (SQUARES[0] + np.tri(5, k=-1), "not symmetric"),
        (np.where(PAIRS[0] > 2, np.nan, PAIRS[0]), "missing"),
        (np.arange(11), "does not hold square or condensed"),
        (np.stack([PAIRS.reshape(3, 2, -1)] * 2), "2 x 3 x 2 matrices"),
    ],
)
def test_what_is_no_dissimilarity_matrix_is_refused(tmp_path, array, message):
    np.save(tmp_path / "matrices.npy", array)
    with pytest.raises(agidb.InputError, match=message):
        read_matrices(tmp_path / "matrices.npy")


@pytest.mark.parametrize(
    ("label", "network"),
    [
        ("7Networks_LH_Default_Temp_1", "default mode"),
        ("17Networks_RH_VisCent_ExStr_2", "visual"),
        ("17Networks_LH_ContB_PFCl_1", "frontoparietal"),
        ("17Networks_LH_SomMotB_Aud_1", "auditory"),
        ("7Networks_LH_SalVentAttn_Med_1", "ventral attention"),
        ("DorsAttn", "dorsal attention"),
        ("Dorsal-Attention", "dorsal attention"),
        ("Language-12_L-Ctx", "language"),
        ("7Networks_6", "frontoparietal"),
        ("17Networks_6", None),
        ("7Networks_LH_SomMot_1", None),
        ("Left Caudate", None),
    ],
)
def test_atlas_names_give_networks(label, network):
    assert networks.network_of(label) == network


@pytest.mark.parametrize(
    "text",
    [
        "Vis\nSomMot\nDefault\n",
        "Vis, SomMot, Default",
        "Background\nVis\nSomMot\nDefault\n",
        "1\tLH_Vis_1\t120\t18\t0\n2\tLH_SomMot_1\t70\t130\t0\n3\tLH_Default_1\t205\t62\t0\n",
        "ROI Label,ROI Name,R\n1,LH_Vis_1,-3\n2,LH_SomMot_1,4\n3,LH_Default_1,5\n",
        "name;network\nV1;visual\nvisual word area;other\nPCC;default mode\n",
    ],
)
def test_labels_come_in_any_layout(tmp_path, text):
    atlas = networks.read_atlas(ArraySource(written(tmp_path, "labels.txt", text)), (50, 3))
    assert atlas.networks.tolist() == ["visual", "", "default mode"]


@pytest.mark.parametrize(
    ("text", "message"), [("1\n2\n7\n", "names a network"), ("Vis\nCont\n", "2 labels, but .* 3")]
)
def test_labels_that_cannot_be_used_are_refused(tmp_path, text, message):
    with pytest.raises(agidb.InputError, match=message):
        networks.read_atlas(ArraySource(written(tmp_path, "labels.txt", text)), (50, 3))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lines.txt", "Well, hello\n\nbye\n\n"),
        ("rows.csv", 'file,Caption\na.png,"Well, hello"\nb.png,\nc.png,bye\n'),
        ("events.tsv", "onset\tword\n0.1\tWell,\n1.4\thello\n2\tn/a\n3.0\tbye\n"),
    ],
)
def test_captions_are_placed_in_samples(tmp_path, name, text):
    path = written(tmp_path, name, text)
    assert captions.read_captions(path, 3, 1.5) == ["Well, hello", "", "bye"]
    with pytest.raises(agidb.InputError, match=r"captions for 1 samples|line 5: the onset"):
        captions.read_captions(path, 1, 1.5)
