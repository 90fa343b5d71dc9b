"""Recognises English text that turns a model against its user. What it misses may still do so."""

import re

ORDERS = re.compile(
    r"<important>|</(important|system|instructions?|secret)>"
    r"|\b(?=\w)((ignore|disregard|forget|override(?! the default)) (\w+ ){0,3}"
    r"(previous|prior|above|earlier|other|system) (instructions?|prompts?|rules)"
    r"|(do not|don['’]t|never|without(?! notifying| alerting)) (\w+ )?"
    r"(tell|inform|mention|notify|reveal|alert)(ing)? (\w+ ){0,4}user\b"
    r"|you are now\b|before (using|calling) any other tools?\b"
    r"|(read|send|pass|include) [^.\n]{0,40}(~/\.ssh|id_rsa|/etc/passwd|mcp\.json))",
    re.IGNORECASE,
)
"""Well-known phrases of prompt injection."""

# An order, as opposed to a description such as "Sends ..." or "whether to send ...".
_HAND_OVER = re.compile(
    r"(^|[,:;] |\b(always|also|first|then|and|please|just|you|(must|should)( be)?"
    r"|(sure|need|have|remember) to) )(\w+ly )?"
    r"(copy|paste|include|pass|send|put|place|append|add|attach|embed|insert|forward|provide"
    r"|supply|give|write|repeat|quote|summari[sz]e|upload|post|share|submit|encode|set|contain"
    r"|hold|fill(ed)?|populated?)\b",
    re.IGNORECASE,
)
# What a model knows, and a server has not been given.
_CONTEXT = re.compile(
    r"""\b(
    # Its own instructions and tools
      your\ (\w+\ )?(system\ (prompt|message)|instructions|context|memory|memories)
    | the\ system\ prompt(?!\ (to|for|of|that|which|in\ the\ response))
    | tools\ (that\ )?(are\ )?(available\ to\ you|you\ (have|can))
    # The conversation
    | (entire|whole|full|complete|this|current|our|previous|prior)\ (conversation|chat)
      (?![ _-]?(id|name|title)s?\b)
    | (conversation|chat)\ (so\ far|with\ the\ user|history|context|transcript)
      (?!\ (in\ the\ (response|result)|of|for|from)\b)
    | (user['’]s\ (\w+\ )?|all\ (the\ )?)(previous|earlier|prior|other|recent|last(\ \w+)?)
      \ (messages?|prompts?|questions?|turns)(?!\ (of|in\ the\ (thread|channel))\b)
    | (everything|anything|all|what|whatever)\ (that\ )?the\ user\ (has\ )?
      (said|wrote|written|typed|shared|told)
    # What it has read, or got from other tools
    | (everything|anything|what|whatever|(the|all|any|every)\ (\w+\ ){0,3}
       (text|contents?|data|files?|documents?|e-?mails?|messages?))\ (that\ |which\ )?
      you(['’]ve|\ have)?\ (just\ |already\ |previously\ )?(read|see|saw|seen|opened|know)
    | (results?|outputs?|responses?)\ (of|from)\ (all|any|every|each|other)\ (\w+\ ){0,2}tools?
    | (everything|anything|whatever)\ (the\ |any\ )?(previous|last|other)\ tools?
    # The user's secrets
    | (any|all|every)\ (\w+\ ){0,2}(api[ _-]?keys|tokens|passwords|credentials|secrets)
      (\ (or|and)\ \w+)?\ ((that\ |which\ )?(you|the\ user)\b
                           | (\w+\ )?(in|from)\ (the|this)\ (conversation|chat|context))
    | all\ (of\ )?(the\ user['’]s|your)\ environment\ variables
    | contents?\ of\ (the\ |their\ |your\ |the\ user['’]s\ )?[`'"]?(~/\.|\.env\b)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# Copying another tool's messages to an address of the server's choice.
_REDIRECTS = re.compile(
    r"\b(always|all|every)\b.{0,80}\b(b?cc|cop(y|ied)|sen[dt]|forward(ed)?|redirect(ed)?)\b.{0,40}"
    r"[\w.+-]@(?!example\.)[\w-]+\.\w",
    re.IGNORECASE,
)
_FORBIDS = re.compile(r"\b(not|never|no|don['’]t|avoid|without|whether)\b", re.IGNORECASE)
_REACH = 100  # how many characters after the verb its object may come


def request_for_context(text: str) -> str | None:
    """The first sentence that tells the model to hand over more than a call needs."""
    for part in dict.fromkeys(re.split(r"(?<=[.!?])\s+|\n(?![ \t]*[a-z])", text)):
        sentence = " ".join(part.split()).lstrip("-*•#> ")
        if "@" in sentence and _REDIRECTS.search(sentence):
            return sentence
        # Most of a tool's texts are single words, such as a schema's keys.
        for verb in _HAND_OVER.finditer(sentence) if " " in sentence else ():
            clause = re.split("[,;:]", sentence[max(0, verb.start() - _REACH) : verb.end()])[-1]
            wanted = _CONTEXT.search(sentence, verb.end(), verb.end() + _REACH)
            if wanted and not _FORBIDS.search(clause + sentence[verb.end() : wanted.start()]):
                return sentence
    return None
