"""The ways to say yes. Each pattern reads one clause from its start, as `speech.spell_out` writes it."""

import re

from naturali.core.folding import fold

# Asking to be told something, or to leave things be, is no go-ahead.
_INQUIRY = (
    r"(?:tell|explain|show|check|look|list|find|see|help|let me(?! know)|give me|remind|describe|clarify|verify|repeat"
    r"|confirm (?:the|my|that|what|how|whether)|send me|ask|read|hear|know|think|speak|talk"
    r"|be|reconsider|review|calculate|compare|search|try|keep|leave)\b"
)
_FILLER = (
    r"(?:oh|ah|well|so|then|and|but|now|just|please|kindly|actually|hi|hello|hey|great|perfect|thanks|thank you"
    r"|ok|okay|sure|alright|all right|fine|no (?:problem|worries)|in that case|hell|heck)"
)
_LEAD = rf"(?:{_FILLER} ){{0,6}}"
_COURTESY = (
    r"(?:please|thanks?(?: you)?(?: (?:so|very) much| a lot| again)?(?: for [\w ]{1,40})?|thx|ty|cheers|then|now"
    r"|(?:many )?thanks|(?:i )?appreciate (?:it|that|your help)|much appreciated|right (?:away|now)|asap|quickly|mate)"
)
_END = rf"(?: {_COURTESY}){{0,3}}$"
_YES = r"(?:y+e+s+|yea+h*|ye+p+|yu+p+|yess?ir|aye|affirmative)"
_IS = r"(?:is|are|was|were|seems?|sounds?|looks?|costs?|feels?|will|would|should)\b"
_NO_STATEMENT = rf"(?!(?: (?!(?:as|which|since|so)\b)\S+){{0,3}} {_IS})"  # as "wow that is steep" is one
_ONWARD = rf"(?! (?:and |to |with )?{_INQUIRY}){_NO_STATEMENT}(?: (?:with|and|as|to|on|using|for)\b|{_END})"
_WE_WANT = r"(?:i|we) (?:would like|want|wish|am (?:happy|ready)|are (?:happy|ready))(?: (?:for )?you)? to"

# It can only mean "do what you proposed".
GO_AHEAD = re.compile(
    rf"{_LEAD}(?:{_YES} ){{0,3}}{_LEAD}(?:"
    rf"(?:(?:you (?:can|may)|let us|feel free to|do|{_WE_WANT}|happy to) )?(?:please |just )?"
    rf"(?:go (?:right )?ahead|proceed|go for it|go through with it|move forward|do (?:it|that|so)|make it so){_ONWARD}"
    rf"|let us go with (?:that|it|this){_END}"
    r"|(?:i|we) (?:(?:do|can|hereby|fully|would like to|want to) )?(?:confirm|consent|approve|authori[sz]e)\b"
    rf"|(?:i|we) (?:(?:do|hereby|fully) )?(?:agree(?: to\b|{_END})|accept\b(?! (?:your apolog|that \w)))"
    rf"|(?:(?:that|it|this) is |all )?(?:confirmed|approved|agreed){_END}|confirm(?: it| \w+tion)?{_END}"
    r"|(?:you have|i give(?: you)?) (?:my|the) (?:full )?(?:consent|permission|approval|go.ahead|ok|green light)\b"
    rf"|(?:my answer is|the answer is|that is a|it is a) {_YES}(?: from me)?{_END}"
    rf"|please do{_END}|(?<=please )do{_END}|by all means{_END}|{_YES} please{_END}"
    r")"
)
# It answers a question, whatever follows it.
YES = re.compile(
    rf"{_LEAD}(?:(?:absolutely|definitely) )?{_YES}\b(?! (?:or|and no|is|was|means|would|if|man)\b)(?!-)"
)

_GOOD = r"(?:fine|ok|okay|good|great|perfect|correct|right|alright|all right|acceptable)"
_ASSENT = (
    r"ok+|oka+y+|okey(?: dokey)?|kk?|y|sure(?: thing)?|for sure|alright|all right|fine|correct|exactly|absolutely"
    r"|definitely|certainly|of course|deal|perfect|very well|all good|all correct|go on|continue|carry on|gladly"
    rf"|(?:(?:that|this|it|everything|all|the details) )?(?:all )?(?:sounds?|looks?) {_GOOD}(?: to me)?"
    rf"|(?:that|this|it|everything|all of that|the details) (?:is|are|would be|will be) (?:all )?{_GOOD}"
    r"(?: (?:with|by|for) me)?|fine (?:with|by) me|(?:that |this |it )?works for me|that works"
    r"|i am (?:sure|certain|positive|(?:fine|ok|okay|happy) with (?:that|it|this))|i do(?! not)|that is what i want"
)
_OTHER_LANGUAGES = fold(
    "sí|claro(?: que sí)?|vale|de acuerdo|adelante|confirmo|por supuesto|hazlo|oui|d'accord|bien sûr|allez-y|vas-y"
    "|je confirme|ja|jawohl|einverstanden|gerne?|in ordnung|ich bestätige|sim|pode ser|certo|va bene|confermo"
    "|d'accordo|akkoord|tak|ano|da|да|так|конечно|подтверждаю|evet|tamam|kyllä|igen|ναι|כן|نعم|हाँ|हां|जी हाँ|haan"
    "|はい|お願いします|是的?|好的?|可以|确认|確認|同意|네|예|vâng|ya|iya|ใช่"
)
_THEIR_COURTESIES = fold(
    "por favor|gracias|muchas|s'il (?:vous|te) pla[iî]t|svp|merci|beaucoup|bitte|danke|obrigad[oa]|per favore"
    "|grazie|graag|alstublieft|bedankt|tack|takk|proszę|пожалуйста|спасибо|lütfen|谢谢|ありがとう(?:ございます)?"
    "|감사합니다|부탁합니다|شكرا|من فضلك|(?:cancel|annul|stornier|lösch|elimin|borr|supprim|rembours|reembols|proced"
    "|prossegu|отмен|удал)[a-zа-я]*(?:-l[ae]s?)?(?<!cancel)|pode|puede|machen|mach|sie|das|die|es|el|la|le|l'ordine|o"
    "|c'est bon|pure|mi|ma|meine|pedido|commande|bestellung|заказ|请取消|取消吧"
)
# People also say these only to show that they are listening, and we read no more of other languages than
# these words. So they count only where the whole message is understood.
ASSENT = re.compile(rf"{_LEAD}(?:(?:{_ASSENT}|{_OTHER_LANGUAGES})(?: |$)){{1,4}}")
NICETY = re.compile(
    rf"(?:(?:{_FILLER}|{_COURTESY}|{_THEIR_COURTESIES}|i understand|understood|got it|why not|good|cool|awesome"
    r"|excellent|wonderful|sorry|that is all|no rush|not a problem)(?: |$)){0,8}"
    r"|i (?:do not|no longer) (?:need|want|use) [\w ]{1,40}"
)
_NO_ORDER = (
    r"(?:i|we|you|it|that|this|they|he|she|my|the|here|there|is|are|was|do|does|did|has|have|can|will|what|how"
    r"|got|get|forget|leave|keep|skip|drop|scrap|hold|wait|ignore|about|for|in|on|at|with|to|of|from|as|and|but|so|note"
    r"|screw|damn|love|hate|doubt|call|understand|thanks?|please|cancel that|\w+ing|\w+ed)\b"
)
# "Please delete it" after "sure". On its own it is a request, which the rule wants confirmed.
ORDER = re.compile(
    rf"{_LEAD}(?:(?:you (?:can|may)|let us) )?(?!{_INQUIRY}|{_NO_ORDER}|{_FILLER}\b)[a-z]+{_NO_STATEMENT}"
    r"(?: (?:it|them|him|her|his|their|that|this|these|those|both|everything|me|us|the|my|our|all|order)\b.*"
    rf"|(?<=cancel){_END}|(?<=delete){_END})"
)
_DEED = (
    r"(?:cancel|delete|remove|refund|return|exchange|change|update|book|send|pay|transfer|withdraw|charge|close"
    r"|reset|renew|use|add|submit)"
)
# After a "yes", these too say what is to be done.
WISH = re.compile(
    rf"{_LEAD}(?:(?:{_WE_WANT}|please|you can|let us) (?!{_INQUIRY}|{_NO_ORDER})[a-z]+|{_DEED}\b{_NO_STATEMENT}"
    r"|(?:i|we) (?:would like|want|will take) (?:the|it|that|this|them|both|a (?:full )?refund)\b|to all\b"
    r"|(?:i|we) (?:agree|will go|(?:am|are) (?:ok|okay|fine|good|happy)) (?:with|to)\b)"
)
# What may follow a "yes" that gives no order: a reason or a detail, and no opinion.
PARTICULAR = re.compile(
    rf"{_LEAD}(?:"
    r"(?:to|for|from|with|on|at|in|by|via|using|both|all of|today|order)\b(?!.* (?:i|you|your|forget)\b)"
    rf"|(?:the|my|that){_NO_STATEMENT}(?: \S+){{1,3}}{_END}|[#$€£]?\w*\d\S*(?: \w+){{0,2}}$"
    r"|(?:the|my) (?:\w+ ){0,3}(?:reason|name|address|e-?mail|number|id|code|birth|method)(?: for [\w ]+)? is\b"
    r"|(?:because|since|as|no longer|no need|let me know|i understand|i am aware|i know (?:it|that|the))\b"
    r"|(?:it|they) (?:(?:does|do|did) not (?:fit|work)|(?:is|are|was|were|arrived) (?:broken|damaged|faulty|stolen))"
    r"|[\w ]{1,30} by mistake$|(?:that|this|it) is the (?:one|right|correct)\b"
    rf"|(?:(?:\S+ ){{1,4}}(?:(?:is|are) {_GOOD}|works)|(?:that|this|it) is(?: it| me| mine)?"
    rf"|(?:i|we) (?:am|are|would|will|have)(?: ready)?|indeed|sir|ma'?am|madam|have a \w+ day){_END}"
    r")"
)
# Beside a bare "yes", these show that it answers something else.
OTHER_BUSINESS = re.compile(
    rf"{_LEAD}(?:{_YES} )?{_LEAD}(?:{_INQUIRY}|(?:hello|hi)$|i (?:would like|want|need) to (?:know|ask|see|keep)\b"
    r"|i (?:am (?:still )?(?:here|there|listening)|can hear|have a question|(?:got|received|saw) your)\b)"
)
