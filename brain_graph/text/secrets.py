"""Masks obvious credentials before a conversation is stored."""

import re

MASK = "[secret masked]"

_TOKENS = re.compile(
    r"""
    -----BEGIN[ A-Z]{0,30}PRIVATE\ KEY-----.*?(?:-----END[ A-Z]{0,30}PRIVATE\ KEY-----|\Z)
    | (?<![\w-])(?:
        (?:sk|pa)-(?=[\w-]{0,200}(?:[\dA-Z]|[a-z]{20}))[\w-]{16,}
      | [sr]k_(?:live|test)_\w{12,}
      | (?:gh[pousr]|github_pat|hf|lsv2|gsk|npm|whsec)_\w{20,}
      | (?:glpat|xox[abeprs]|pypi)-(?=[\w-]{0,200}\d)[\w-]{10,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | AIza[\w-]{30,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LABELLED = re.compile(
    r"""
    (?P<label>
        (?:password|passwd|passphrase|secret(?:_access)?(?:_key)?(?:_base)?|api[_ -]?key
          |(?P<token>token|토큰)|비밀번호|비번|패스워드|암호|api[ ]?키)
        (?:["'*]{0,2}[ ]{0,3}[:=](?:\*\*)?[ ]{0,3} | [ ]is[ ] | [는은][ ])["'`]?
      | \bBearer[ ]
      | \bAuthorization:[ ]Basic[ ]
    )
    # Not what is masked already, and not a price or a count of tokens.
    (?!\[secret[ ])(?(token)(?![$]?[\d,.]{1,12}(?![!-+/-~])))
    # In prose a value must look like no word; after an equals sign anything goes.
    (?:(?<==) | (?<==["']) | (?=[!-~]{0,200}[\d!@#$%^&*][!-~]|[!-~]{0,200}\d))
    [!#-&(-+\--_a-~]{6,}
    | (?P<address>://[^\s:/@]{1,100}:)[^\s@/]{1,200}(?=@)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def mask_secrets(text: str) -> str:
    masked = _TOKENS.sub(MASK, text)
    return _LABELLED.sub(lambda match: (match["label"] or match["address"]) + MASK, masked)
