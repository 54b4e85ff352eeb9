"""Words that any text might hold, whatever it is about."""

from brain_graph.text.terms import stem

_ENGLISH = """
able absolutely according across actually ago agree ahead almost alone along already alright
although always amazing among another anybody anyone anything anyway anywhere apparently appreciate
around ask asap aware away awesome back bad basically became become began begin behind believe best
better beyond big bit bring brought btw busy bye call came cannot certainly chat cheers clear come
completely consider continue cool couple course cover currently decide definitely despite different
discuss discussion done early easy eg either else end enjoy enough especially etc even eventually
ever every everybody everyone everything exactly excellent far feel felt final finally find fine
finish first follow forward found full fun further fyi gave general get give given glad go goes gone
gonna good got gotta gotten great guess guy ha haha half happen happy hard hear heard hello help
helpful hey hi high hmm honestly hope however huge idea ie important include indeed instead
interesting keep kept kind knew know known large last late lately later latest least left less let
like likely little lol long look lot love low made main make many may maybe mean meant mention might
minor mostly move much must near nearly need neither never new next nice nobody none nope nothing
noticed now often oh ok okay old one onto others otherwise overall part per perfect perhaps please
plus possible possibly pretty previous probably put quick quickly quite raised rather ready real
really recent recently regarding remain remember remind right said saw say second see seem seen send
sent set several shall short show simple simply since small somebody someone something sometimes
soon sorry sort sound speak spent spend spoke start stay still stuff suggest sure take taken talk
tell thank thing think third though thought thus together told took totally toward towards try turn
understand unless upon us use used useful usual usually various versus via vs wait wanna want way
welcome well went whatever whenever whether whole wish within without wonder worse worth wow yeah
yep yes yet two three four five six seven eight nine ten twelve twenty hundred thousand million
today tomorrow yesterday tonight morning afternoon evening night noon day daily week weekly weekend
month monthly quarter year hour minute time moment monday tuesday wednesday thursday friday saturday
sunday mon tue wed thu fri january february march april june july august september october november
december jan feb apr jun jul aug sep sept oct nov dec pm action add agenda answer attendee change
check decision detail draft everyone folks issue item list meet met note participant people person
plan point problem progress question reason recap review status standup step summary summarize sync
task team thread todo topic untitled update work wrote write written read share explain describe
provide assist assistant user got lunch coffee usd eur krw
"""
_KOREAN = """
그리고 그러나 그런데 그래서 그러면 그럼 그래 그래도 하지만 또는 또한 혹은 따라서 근데 그냥 일단 우선
먼저 다시 계속 아직 이미 벌써 너무 정말 진짜 매우 아주 조금 약간 많이 가장 제일 거의 모두 모든 전부
전체 항상 자주 가끔 바로 빨리 같이 함께 혹시 아마 역시 특히 주로 대신 별로 여전히 새로 새로운 다른
이런 그런 저런 어떤 무슨 어느 여러 각각 이것 그것 저것 이거 그거 저거 이건 그건 이게 그게 여기 거기
저기 우리 저희 당신 제가 내가 나도 저도 누구 누가 무엇 뭐가 언제 어디 어떻게 이렇게 그렇게 얼마
얼마나 오늘 내일 어제 모레 지금 현재 이번 지난 다음 최근 요즘 오전 오후 아침 점심 저녁 올해 작년
내년 매일 매주 매월 매달 주간 월간 주말 이번주 다음주 지난주 하루 이틀 시간 분기 이후 이전 이제
앞으로 당분간 나중 동안 월요일 화요일 수요일 목요일 금요일 토요일 일요일 하나 여럿 정도 경우 때문
위해 위한 대해 대한 통해 통한 관련 관해 관한 따라 따른 부분 내용 사항 상황 상태 방법 방안 방향 생각
의견 얘기 이야기 말씀 질문 답변 문제 이슈 필요 가능 중요 주요 진행 확인 검토 논의 공유 정리 결정
예정 계획 완료 시작 준비 요청 부탁 사용 작업 업무 회의 미팅 회의록 안건 참석 참석자 메모 노트 요약
보고 업데이트 스탠드업 사람 안녕 감사 수고 죄송 고마워 좋아 알려줘 알겠어 그렇 아니 맞아 네네 언급
점검 추가 변경 수정 이상 이하 기타 특이 특이사항 별다른 없음 있음 도움 설명 커피 대표 팀장 결과
오늘자 이유 자꾸 한번 잠깐
"""
_KOREAN_SHORT_TOPICS = "앱웹돈집책봇폰빚잠술"

_ENGLISH_STEMS = frozenset(map(stem, _ENGLISH.split()))
_KOREAN_WORDS = frozenset(_KOREAN.split())
# Their stems are those of filler, but they name subjects.
_SUBJECTS = frozenset({"timing", "listing", "listings", "finding", "findings", "generation"})


def is_english_filler(word: str) -> bool:
    return word not in _SUBJECTS and stem(word) in _ENGLISH_STEMS


def is_korean_filler(word: str) -> bool:
    return word in _KOREAN_WORDS or (len(word) == 1 and word not in _KOREAN_SHORT_TOPICS)
