import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.access.actors import Actor
from memory.entries import creation, imports
from memory.exchange.records import Record
from memory.models import Entry
from memory.search.keywords import search

FINDS = {
    "We chose JWT for authentication": ["what did we decide about auth?", "jwt", "authentic"],
    "Do NOT push to main": ["do NOT push", "pushing", '"push', "NOT"],
    "Payments wait for the deployment": ["pay", "deploy", "deploying", "payment"],
    "The parser is in C++": ["c++"],
    "The client is in C#": ["c#"],
    "Edit src/a.ts with care": ["src/a.ts"],
    "Tickets end with status: done": ["status: done", "ticket*", "(status"],
    "Call getUserById first": ["getUserById", "get_user_by_id", "user", "getuserbyid"],
    "Set MAX_RETRY_COUNT on HTTPServer": ["maxRetryCount", "retry", "http"],
    "数据库使用缓存": ["缓存", "数据库", "存", "我们为什么使用缓存?"],
    "認証はトークンで行う": ["認証", "トークン", "ﾄｰｸﾝ"],
    "배포는 금요일에 하지 않는다": ["배포", "금요일"],
    "Развёртывание только по пятницам": ["развертывание", "ПЯТНИЦА"],
    "Le café de la Straße": ["cafe", "CAFÉ", "strasse"],
    "डेटाबेस रोज़ बैकअप करें": ["बैकअप"],
    "ฐานข้อมูลสำรองทุกวัน": ["สำรอง"],
    "قَاعِدَة البيانات": ["قاعدة"],
}


@pytest.fixture
def find(place):
    imports.import_records(Actor(), place, [Record(text) for text in FINDS])
    return lambda query, limit=5: [h.entry.text for h in search(query, Entry.objects.all(), limit)]


def test_questions_identifiers_and_every_script_are_found(find):
    expected = {query: [text] for text, queries in FINDS.items() for query in queries}
    assert {query: find(query)[:1] for query in expected} == expected


def test_nonsense_and_bare_syntax_find_nothing(find):
    assert [find(query) for query in ("xyzzy plugh", "%", '"', "*", "", "天气")] == [[]] * 6


def test_the_limit_holds_and_more_matching_words_rank_higher(find, place):
    for text in ("deploy notes", "deploy staging nightly", "staging notes"):
        creation.remember(Actor(), place, creation.EntryDraft(text))
    assert find("deploy to staging", 1) == ["deploy staging nightly"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from('"*:^()-+ \0\ud800')))
def test_no_query_is_a_syntax_error(find, query):
    assert set(find(query)) <= set(FINDS)
