"""What takes a yes away. Each pattern searches one clause, as `speech.spell_out` writes it."""

import re

from naturali.core.folding import fold

# These hold a word of the lists below, and object to nothing. They are taken out first.
HARMLESS = re.compile(
    r"\b(?:no (?:problems?|worries|rush|hurry|doubt|objections?|longer|(?:other|more|further) \w+)"
    r"|not a problem|why not$|no need to (?:call|phone|e-?mail|text|ask|send me)"
    r"|no(?= ?#?\d)|(?:order|account|invoice|ref|booking) no$"
    r"|do not (?:worry|mind|forget|hesitate)|(?:can|will|do) not (?:want to )?(?:wait|keep)"
    r"|(?:do not|no longer) (?:want|need) (?!you\b|to\b|that\b)(?:\w+ ){1,4}(?:any ?more|any longer|after all)"
    r"|do not (?:want|need) (?:to \w+ )?anything else"
    r"|(?:was|were) (?:not sure|unsure)|ordered the wrong|(?:is|are) the wrong (?:size|colou?r)"
    r"|the wait|(?:days?|weeks?|long) wait|on pause|(?:have|has|you|i) provided|even (?:if|though)"
    r"|(?:let (?:me|us) know|(?:tell|notify|e-?mail|text) me|confirm|confirmation|receipt) (?:if|when|once|after)"
    r"|if (?:at all )?(?:possible|needed|necessary)$|if you (?:can|could|would|please|do not mind)$|if you need"
    r"|if there is (?:any|a) (?:price )?difference|(?:when|whenever|as soon as) you (?:can|are ready|get a chance)"
    r"|but (?:thanks|thank you|(?:please )?(?:hurry|be quick|make it quick))"
    r"|(?:because|since|as) i (?:have )?changed my mind"
    r"|(?<=the )later(?= \w)|after (?:\w+ )?(?:thinking|thought|consideration|all)|after (?:this|that)$)(?!\w)"
)

_OTHER_NOES = fold(
    "nein|nicht|non|pas|não|nee|niet|nej|nie|нет|не|hayır|όχι|לא|لا|नहीं|nahi|warte|attendez|espera|aspetta"
    "|pero|mais|aber|wenn|solo si|seulement|vielleicht|quizás|peut-être"
)
_CONSENTING = (
    r"ok|okay|fine|alright|agree\w*|confirm\w*|consent\w*|approv\w+|authori[sz]\w+|accept\w*|allow\w*|permi\w+|yes"
    r"|sure|certain|ready|convinced|comfortable|decided|yet|now|today|go|going|proceed\w*|continue|do|want|wish"
    r"|think|know|mean|meant|say|said|saying|ask|asked|understand|right|correct|what|necessary|good idea|interested"
    r"|(?:like|need) (?:you )?to|for me|happen\w*|pay\w*|touch|cancel\w*|delet\w+|refund|charge\w*|chang\w+|that|this"
)
# "I withdraw my consent" refuses. "Yes, revoke his access" does not.
_TAKING_BACK = r"(?:refuse|decline|object|reject|deny|withdraw|revoke|retract)"
_CONSENT = r"(?:consent|approval|permission|confirmation|agreement|authori[sz]ation|request|answer|yes|ok)"
REFUSAL = re.compile(
    r"^(?:(?:oh|um+|well|so|and|but|actually|please|just|ok|okay|yes|yeah|sure|hell|sorry|then) )*"
    r"(?:no+|not|never|do not|negative|stop(?! (?:the|my|all)\b)|nothing(?! else| more| further))\b"
    rf"|\b(?:not|never|no one|nobody)(?: \w+){{0,2}} (?:{_CONSENTING})\b|\b(?:not|no|nothing|none|never)$"
    r"|\b(?:you|we) (?:\w+ )?(?:not|never) (?!sent|told|\w+ed\b)|\b(?:please|and|so|just|then) (?:do not|never)\b"
    r"|\b(?:nope|nah|no (?:way|thanks|thank you|need|chance)|(?:rather|better|let us) not|disagree"
    rf"|(?:i|we)(?: \w+){{0,3}} {_TAKING_BACK}|{_TAKING_BACK}(?:$| (?:that|to|my {_CONSENT}))"
    r"|unacceptable|incorrect|wrong|(?:confirm|to|approve) no(?:thing|ne)?"
    r"|as if|(?:just|only|am) (?:kidding|joking)|kidding|jk|sarcas\w+|over my dead body|dare|typo|oops"
    r"|(?:to|with|get me) an? (?:human|real person|manager|supervisor)"
    r"|by accident|abort|never ?mind|nvm|(?:cancel|stop) the cancell?ation"
    r"|(?:scratch|strike|ignore|disregard|undo|forget|skip) (?:about )?(?:that|it|this|my|what)"
    r"|take (?:that|it) back|leave (?:it|them|things|everything|the \w+|my \w+)(?: (?:as|alone|be|for)\b|$)"
    r"|(?<!can )keep (?:it|them|things|everything))\b"
    rf"|(?<![\w-])(?:{_OTHER_NOES})(?![\w-])|[不别別]|いいえ|아니"
)
DELAY = re.compile(
    r"\b(?:wait|hold (?:on|off|it|up|that|the)|hang on|pause|(?<!to )stop$|(?:one|a) (?:moment|sec|second|minute)$"
    r"|let me (?!know)|give me (?:a|some) (?:day|time|while)|get back to you|sleep on it|think (?:about it|it over)"
    r"|i (?:still |just )?(?:will|need to|have to|want to|would like to|must|should)"
    r" (?:first|think|check|ask|talk|speak|discuss|decide|consider|let you know)|more time"
    r"|(?:confirm|decide|do it|proceed|go ahead)(?: \w+)? (?:later|tomorrow|next \w+)|still (?:thinking|deciding)"
    r"|before (?:you|we|i|that|doing|proceeding|going|confirming|\w+ing)|(?<!at )(?<!the )first$|(?:but|and) first)\b"
    r"|^(?:first|later|tomorrow)$|^first (?:i|you|tell|can|let|please)\b"
)
HEDGE = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|i (?:guess|suppose|reckon|might|may)|i think(?: so| yes|$)|unsure|undecided"
    r"|dunno|idk|(?:kind|sort) of$|kinda|in (?:theory|principle)|hypothetically|whatever$|h+m+|tentativ\w+|doubts?"
    r"|leaning|second thoughts|torn|or not)\b"
)
CONDITION = re.compile(
    r"\b(?:if|unless|provided|providing|assuming|supposing|(?:as|so) long as|on (?:the |one )?condition|subject to"
    r"|depend(?:s|ing)|in case|otherwise"
    r"|only (?:when|once|after|with|for)|on the understanding|contingent|conditional)\b"
)

# These take a yes away only from close by: in its sentence, or at the start of a later one.
PUT_OFF = re.compile(
    r"\b(?:(?:once|when|whenever|as soon as) (?:i|you|we|it|they|he|she|the|my)|after|until|till|pending your"
    r"|later|tomorrow|next (?:week|month|year)|eventually|some ?day)\b"
)
TURN = re.compile(
    r"\b(?:but|however|though|although|except|apart from|instead|rather than|just not)\b|^only\b"
)

# Before a yes these lead up to it: "I changed my mind, go ahead".
SECOND_THOUGHT = re.compile(
    r"\b(?:actually|on second thought|changed? (?:of|my) (?:mind|heart)|would (?:rather|prefer)|i meant"
    r"|reconsider\w*)\b"
)
REPORTING = re.compile(
    r"\b(?:say|says|said|saying|type|typed|write|wrote|reply|replied|answer|told \w+|reads)$"
)
