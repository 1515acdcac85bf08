"""Lists words that are common everywhere, though a project's few sessions may not show it."""

# Function words and words of assent in other languages, as `terms.words` spells them. Those that
# are also words of English or of programming, such as "die", "son" and "os", are left out.
FOREIGN = frozenset(
    """aber als auch auf aus bei bitte da danke dann das dass dem den denn der des diese dieser
    dieses doch du durch ein eine einem einen einer er es fur genau gut haben ich ihr im immer ist
    ja jetzt kann kannst kein keine mach mache machen mal mir muss nach nein nicht noch nur oder
    passt schon sehr sich sie sind soll sollen uber um und uns vom von warum weil weiter
    weitermachen wenn werden wie wir wird wo wurde zu zum zur
    adelante ahora al como continua continuar cuando de el ella en entonces esta estan este esto
    eso favor gracias hacer haz la las lo los mas muy nos para pero perfecto por porque puedes que
    se si sigue su sus tambien todos un una unos vale ya
    au aux avec ce cela ces cette continuer continuez dans elle est et etre fais faire faut il ils
    je le les mais merci ne nous ou oui parfait pas peux plait pour pourquoi qu qui sont sur te
    tu une vas vous
    agora ao em essa esse fazer isso na nao obrigado pode sim uma voce
    anche che continuare della di fai gli grazie nel perche questo sono
    bedankt dat een het ik maar met naar niet ook verder voor zijn
    а бы в все вы да даваи дальше для же и из или как к мы на надо не нет нужно но о от по
    пожалуиста почему продолжаи продолжить с спасибо так то ты у хорошо что это я
    继续 续 好的 好 的 是的 谢谢 谢 可以 以 请继 续吧 吧 了 吗 一下 我们 这个
    はい い 続け けて て くだ ださ さい お願 願い いし しま ます す です""".split()  # noqa: SIM905
)

# Words that any two programming tasks may share.
GENERIC = """add app bug build call change check class code create data default error fail field
file fix form function implement issue item line list local method module name new number option
page project remove request return run server service set show slow start support system test text
time type update user value version view work write"""
