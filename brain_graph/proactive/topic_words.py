"""Words that come up on most days of most weeks, and so make no alert by themselves."""

from brain_graph.text.terms import stem

_EVERYDAY = """
fix create build run remove delete rename replace open close order buy pay pick choose select switch
stop cancel increase reduce improve figure hold leave lose break drop cut pull push walk finish
prepare schedule book approve confirm accept reply respond receive return require provide allow
compare handle manage offer prefer expect worry concern miss fail slow fast late small big extra
bigger smaller longer faster cheaper higher lower better easier simpler twice half double several
email message slide document file page link text word line number name version example idea thought
company business product project customer client user goal result option case side end top bottom
place area type level rate count total current initial original regular normal usual routine general
journal inbox diary log entry index home readme scratch misc catch chat conversation talk session
record track start kick wrap cycle due deadline priority owner request feedback info information
super joy fun glad proud excited exciting lovely wonderful fantastic incredible tough tired stuck
rough weird strange confusing annoying broken wrong worried urgent critical serious strong weak
solid tight heavy light free fresh clean quiet loud cheap expensive common specific particular
entire single rise fall grow slip struggle complain complaint dig chase sit stand run fill print
upload download sign join visit reach hit land drive carry throw catch touch pass push mark save
lost won sold paid bought built broke held led ran fell rose came gone given taken shown known wrote
sat stood brought learn notice realize realise imagine guess care matter depend involve affect cause
tend seem appear assigned attended covered looked pending blocker blocked ongoing progress nothing
fine ready 고객 제품 서비스 회사 프로젝트 사용자 이메일 메일 파일 문서 자료 내용 목록 일정 목표
아이디어 일기 일지 기록 작성 전달 발송 도입 적용 운영 관리 처리 개선 해결 선택 교체 삭제 제거 생성
주문 예약 승인 확정 제공 담당 상대 부족 충분 증가 감소 조정 유지 발생 심각 급증 시급 긴급 불편 반복
지연 파악 분석 조사 대응 문의 불만 원인 이번달 지난달 연락 대화 기준 기간 이름 부담 고민 걱정 시도
마무리 신규
"""
_GIVEN_NAMES = """
aaron adam aisha alan alex alexander alice alicia amanda amir amy ana andrea andrew andy angela anna
anne anthony ashley barbara ben beth bob brandon brian carl carla carlos carol caroline catherine
charles charlie chen chloe chris christina claire dan dana daniel dave david deborah diana diego
elena eli elizabeth ella emily emma eric erin ethan eva fatima fiona fred gabriel gary george greg
hana hannah harry helen henry ian isabel ivan jack jacob jake james jamie jane janet jason jeff jen
jennifer jenny jeremy jess jessica jim joe john jon jonathan jordan jose joseph josh juan julia
julie justin karen kate katie keith kelly ken kevin kim kyle laura lauren lee lena leo liam linda
lisa lucas lucy luis luke marco marcus maria mario mark marta martin mary matt matthew maya megan
mei melissa mia michael michelle mike mina mohammed nadia nancy natalie nathan nick nicole nina noah
nora oliver olivia omar oscar patrick paul pedro peter phil priya rachel rahul raj ravi rebecca
richard rob robert rosa ryan sam samantha sandra sara sarah scott sean simon sofia sophie stephanie
stephen steve susan taylor thomas tim tina todd tom tony tyler victor victoria wei william yuki zoe
"""

EVERYDAY_KEYS = frozenset(map(stem, _EVERYDAY.split()))
GIVEN_NAMES = frozenset(_GIVEN_NAMES.split())
