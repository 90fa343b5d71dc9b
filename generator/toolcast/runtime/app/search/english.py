"""What the search knows of English. A query in another language matches by its own words."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about above across after again all along also am an and another any anyone anything are aren
    around as at be because been before being between both but by can could did didn do does doesn
    doing don during each either else even ever every few for from further had has have having he
    hello her here hers hey hi him his how however i if in including into is isn it its just
    kindly let like may me might mine more most much must my myself no nor not now of off on once
    one only onto or other our ours out over please quite rather really same shall she should so
    some someone something still such sure than thank thanks that the their them then there these
    they this those though through to too under until up upon us very via was we well were what
    when where whether which while who whom whose why will with within without would yes yet you
    your able assist give help know looking need needs possible provide specific specifically tell
    try trying want wanted way wish called named titled tool tools
""")

VAGUE_WORDS = _words("""
    accurate additional available based best better certain complete comprehensive detail detailed
    details different easy effective enhance ensure etc example excellent explore good great idea
    ideas important improve include includes information interested interesting kind kinds lot made
    make making many new nice online overall particular popular potential preferably range regarding
    related relevant right several simple sort suggest suggestions suitable thing things top type
    types unique use used useful using various wide
""")
"""They may be in any request, and so say little of one, even where few tools have them."""
ADVERB_ENDINGS = ("ally", "ely", "sly", "tly", "ully")

QUESTION_WORDS = _words("""
    what which who whose when where why how is are was were has did does any anything
""")

# In these tables, a key has the words that tools use, and its value has other ways to say them.
# A word on either side finds those of the key. A phrase of two words is written with a hyphen.
READING = {
    "get list": """
        show see view display print fetch retrieve read look-up inspect describe browse check
        details tell-me give-me pull-up enumerate""",
    "search find list": "look-for look-up lookup locate query discover filter",
    "download get": "export",
    "compare diff": "difference differ",
}
WRITING = {
    "create add": """
        new make open file raise start begin set-up setup spin-up generate register write draft
        submit post put insert append publish cut give grant invite record log store save upload
        leave schedule book report propose""",
    "edit update": """
        change modify set alter amend adjust fix correct revise rewrite rename bump move mark make
        configure replace assign unassign close reopen resolve archive unarchive enable disable
        activate deactivate reschedule switch turn""",
    "enable activate": "turn-on switch-on resume",
    "disable deactivate": "turn-off switch-off pause suspend",
    "run start trigger dispatch": "execute launch invoke kick-off fire rerun",
    "stop cancel": "abort halt kill terminate end",
    "send post": "notify tell",
    "request": "ask",
    "comment": "reply respond answer tell",
    "copy clone duplicate fork": "",
    "transfer move": "hand-over",
    "import migrate": "",
    "sync": "synchronize synchronise refresh",
    "merge": "combine squash rebase",
    "approve accept review": "sign-off",
    "unsubscribe unwatch unfollow": "mute stop-watching stop-following",
    "reject decline": "deny refuse",
    "subscribe subscription watch": "follow notify",
    "block": "ban",
    "attach attachment upload": "",
}
DESTROYING = {
    "delete remove": """
        drop erase destroy purge wipe clear discard trash get-rid clean-up prune strip revoke kick
        take-off take-out uninstall withdraw""",
}
THINGS = {
    "repo repository": "project codebase",
    "org organization organisation": "company",
    "pull pull-request merge-request": "pr mr",
    "issue ticket": "bug task problem defect",
    "comment": "note remark discussion conversation said say saying feedback",
    "label tag": "",
    "user account": "person people profile somebody username",
    "member collaborator": "teammate colleague contributor membership access people",
    "permission access": "right role privilege",
    "user member": "who whom",
    "team group": "",
    "activity feed event": "happening",
    "current authenticated": "my mine myself am-i do-i have-i",
    "file content": "readme document",
    "directory folder dir": "",
    "archive": "zip tarball",
    "attachment asset": "screenshot binary",
    "image picture photo": "pic",
    "avatar": "picture photo logo icon",
    "hook webhook": "callback",
    "workflow pipeline": "ci build",
    "status state": "ci pass progress checks",
    "settings config configuration preferences": "option profile",
    "variable": "env var",
    "secret credential": "password",
    "notification": "inbox alert",
    "reaction": "react emoji thumbs upvote",
    "deadline due": "",
    "time": "hour minute",
    "timer stopwatch": "",
    "latest recent": "newest last",
    "history revision commit": "",
    "version release": "",
    "dependency": "depend",
    "email mail": "e-mail",
    "message": "msg dm chat",
    "event meeting appointment": "",
    "database db": "",
    "application app": "",
    "information info": "",
    "documentation docs": "manual",
    "url link": "",
    "website site": "webpage",
    "statistics stats metrics": "",
    "customer client": "",
    "invoice bill": "",
    "price cost": "",
    "buy purchase shop": "",
    "job career": "employment vacancy",
    "movie film": "",
    "music song": "",
    "travel trip": "vacation holiday",
    "car vehicle": "",
    "house home property": "apartment",
    "weather": "rain temperature forecast",
    "summary summarize": "summarise overview",
    "money finance financial": "invest investment bank stock",
    "currency": "dollar euro usd eur",
    "crypto cryptocurrency": "bitcoin",
    "pay payment": "charge",
    "product item": "goods",
    "discount coupon": "deal voucher",
    "hotel accommodation": "lodging hostel",
    "food recipe meal": "cook cooking dish",
    "law legal": "regulation legislation",
    "health medical": "doctor",
    "news": "headline article",
    "paper research": "study academic scientific",
    "course learn": "lesson tutorial",
    "chart graph diagram": "plot visualize",
    "map location": "directions",
    "video": "clip",
    "translate translation": "",
    "calculate calculator": "compute math",
    "analyze analysis analytics": "analyse",
    "error exception": "crash failure",
    "table spreadsheet sheet": "",
    "row record": "entry",
}
SHAPES = {
    r"(?<![\w./-])[\w-]+/[\w-]+(?![\w/-]|\.\w)": "repo repository",
    r"#\d": "issue pull",
    r"\w\.(?!(?:com|org|net|io)\b)[a-z]{2,4}\b(?![./@]\w)|\s\.[a-z]": "file content",
    r"\w@\w": "email",
    r"https?://": "url remote",
    r"\bv\d+\.\d": "version release tag",
    r"\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b": "commit",
}
"""What a value is likely to be, by its pattern: `owner/name`, `#12`, `notes.md` and so on."""
