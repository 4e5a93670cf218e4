import openpyxl
import pytest

from grounding import Meaning
from grounding.objects.prompts import label_prompts
from kg import KgtoolError
from study import read_vocabulary
from study.inputs.codebook import read_labels


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.txt", "bell pepper\nPeanut\n"),
        ("n.txt", "\ufeff# My nouns\r\n\r\n bell pepper \r\n\r\nPeanut\r\nBell-Pepper\r\n"),
        ("n.csv", 'Study 4;;\nNouns;;\n"bell pepper";;\n;;\nPeanut;;\n'),
        ("n.csv", "id,Label\n1,bell pepper\n2,Peanut\n"),
        ("n.csv", "Study 4\n\nLabel\nbell pepper\nPeanut\n"),
    ],
)
def test_lists_as_people_save_them(write, name, text):
    assert list(read_labels(write(name, text), "noun")) == ["bell pepper", "Peanut"]


def test_a_codebook_with_meanings_and_pairs(write):
    nouns = write("n.csv", "label;description;synonyms\npeanut;a jar of peanut butter;\ncup;;mug|beaker\n")
    pairs = write("p.csv", "Verb,Noun,Allowed\nCut,cup,no\n")
    vocabulary = read_vocabulary(write("v.txt", "cut\nopen\n"), nouns, pairs=pairs)
    assert vocabulary.meanings["noun", "peanut"] == Meaning("a jar of peanut butter")
    assert vocabulary.phrases("noun") == [["a jar of peanut butter"], ["cup", "mug", "beaker"]]
    assert vocabulary.banned == (("cut", "cup"),)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("n.txt", "Nouns of study four\n\ncup\njar\n", "may be a title"),
        ("n.csv", "cup,mug\njar,pot\n", "no header"),
        ("n.txt", "# nothing\n", "lists no noun"),
        ("n.txt", "".join(f"thing {number}\n" for number in range(20_001)), "more than 20,000"),
        ("n.txt", "x" * 301, "longer than 300"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_names_its_cause(write, name, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_vocabulary(nouns=write(name, text))


@pytest.mark.parametrize("name", ["n.txt", "n.csv"])
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("cup\n# nouns, fine motor\njar\n", ["cup", "jar"]),
        ("# nouns, kitchen\ncup\njar\n", ["cup", "jar"]),
        ("cup\nkey, car\njar\n", ["cup", "key, car", "jar"]),
        ("key,instances\ncup,mug\n", ["cup"]),
        ("key, car\ncup\nlabel\n", ["key, car", "cup", "label"]),
        ('cup  # the white one, chipped\n"jar" # big\n', ["cup", "jar"]),
        ("tube #2\n#2 pencil\nC#\n'+ sign\n", ["tube #2", "#2 pencil", "C#", "+ sign"]),
        ("\xa0bell\xa0pepper\xa0\ncup\n", ["bell pepper", "cup"]),
        ("tube A+\ntube A-\nपानी\nपीना\n", ["tube A+", "tube A-", "पानी", "पीना"]),
        ("sep=;\nlabel;colour\ncup, big;red\n", ["cup, big"]),
        ("verb,noun,affinity\ncut,bun,0.5\ncut,'=x,0\nopen,bun,0\n", ["bun", "=x"]),
    ],
)
def test_no_label_is_lost_or_altered(write, name, text, labels):
    assert list(read_labels(write(name, text), "noun")) == labels


def test_the_word_label_at_the_top_is_a_heading_only_in_a_table(write):
    assert list(read_labels(write("v.csv", "label\ncut\n"), "verb")) == ["cut"]
    with pytest.raises(KgtoolError, match="may be a heading or a label"):
        read_labels(write("v.txt", "label\ncut\n"), "verb")


def test_a_description_is_a_prompt_as_written_and_no_term():
    verbs = {"take": Meaning("Participant picks up an item", ("grab",)), "cut": ""}
    vocabulary = read_vocabulary(verbs, {"pipette": "a thin tool for moving liquid"})
    assert (vocabulary.lookups("verb"), vocabulary.lookups("noun")) == (["take/grab", "cut"], ["pipette"])
    prompts = label_prompts(vocabulary, "verb", ["a person {}"])
    assert prompts == [["Participant picks up an item", "a person grabbing"], ["a person cutting"]]


@pytest.mark.parametrize(("heading", "cell"), [("allow", "no"), ("Allowed", "FALSE"), ("ban", "1"), ("rule", "ban")])
def test_a_ban_is_read_under_any_plain_heading(write, heading, cell):
    pairs = write("p.csv", f"verb,noun,{heading},notes\nwash,bread,{cell},no\n")
    vocabulary = read_vocabulary(["wash"], ["bread", "cup"], pairs=pairs)
    assert (vocabulary.allowed, vocabulary.banned) == ((), (("wash", "bread"),))


@pytest.mark.parametrize(("heading", "cell"), [("erlaubt", "no"), ("ok", "0"), ("alowed", "nein"), ("skip", "x")])
def test_a_column_that_may_ban_a_pair_is_refused_by_name(write, heading, cell):
    with pytest.raises(KgtoolError, match=f"the column '{heading}'"):
        read_vocabulary(["wash"], ["bread"], pairs=write("p.csv", f"verb,noun,{heading}\nwash,bread,{cell}\n"))


def test_exported_results_serve_as_words_pairs_and_activities(write):
    results = write("r.csv", "file,start_s,verb,noun,unsure,checked\na,0,cut,bun,true,false\na,1,cut,jar,false,true\n")
    vocabulary = read_vocabulary(results, results, pairs=results, activities=results)
    assert vocabulary.allowed == tuple(vocabulary.activities.values()) == (("cut", "bun"), ("cut", "jar"))


def test_a_class_id_stands_for_one_activity(write):
    with pytest.raises(KgtoolError, match="line 3: 'c1' stands for both"):
        read_vocabulary(activities=write("a.csv", "class_id,verb,noun\nc1,cut,bun\nc1,open,jar\n"))


def test_a_workbook_has_a_sheet_for_each_kind_of_word(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Verbs"
    for row in (["cut"], ["turn, on"]):
        workbook.active.append(row)
    nouns = workbook.create_sheet("nouns")
    for row in (["label", "description"], [7, "a red\ncup"]):
        nouns.append(row)
    workbook.save(path := tmp_path / "words.xlsx")
    vocabulary = read_vocabulary(path, path)
    assert (vocabulary.verbs, vocabulary.meanings) == (("cut", "turn, on"), {("noun", "7"): Meaning("a red cup")})


@pytest.mark.parametrize("labels", [["key, car", "cup, red"], ["cup, red", "key, car", "jar, big"]])
def test_a_key_among_other_labels_with_commas_is_no_header(write, labels):
    assert list(read_labels(write("n.txt", "\n".join(labels)), "noun")) == labels
    with pytest.raises(KgtoolError, match="several columns but no header"):
        read_labels(write("n.csv", "\n".join(labels)), "noun")
