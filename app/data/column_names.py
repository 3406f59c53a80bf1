"""What a column's name says, as ideas: ClaimNb, antskad and Schadenanzahl all say "claim" and a word for a count."""

import re
import unicodedata
from functools import lru_cache

UNKNOWN = "unknown"

# English, French, German, Dutch, Swedish, Spanish and Italian, without accents.
_WORDS = {
    "claim": "claim claims clm clms sinistre sinistres sin schaden schaeden schade schades skad skada skade skador "
    "siniestro siniestros sinistro sinistri",
    "loss": "loss losses incurred schadenaufwand schadelast siniestralidad",
    "count": "count counts cnt nombre anzahl anz zahl aantal antal ant cantidad",
    # Either how many or which one: claim_nb is a count, and policy_nb an id.
    "number": "n nb nbr nbre no nr num number numero nummer",
    "amount": "amount amounts amt montant mnt betrag bedrag belopp importe monto cuantia importo ammontare",
    "cost": "cost costs cst paid payment payments ultimate cout couts charge charges aufwand kosten hohe hoehe "
    "kost kostnad kostnader coste costes costo costi onere",
    "exposure": "exposure exposures expo expos exposition exponierung jahreseinheiten blootstelling exponering "
    "exposicion expuestos esposizione",
    "duration": "duration dur exp duree dauer laufzeit duur looptijd varaktighet duracion durata",
    "years": "years year yrs yr annees annee jahre jahr jaren jaar ar anos ano anni anno",
    "days": "days jours tage dagen dagar dias giorni",
    "volume": "holders policyholders policies contracts insureds offered offers polices contrats vertrage vertraege "
    "polissen forsakringar polizas polizze",
    "policy": "policy pol contract police contrat vertrag vertrags versicherungsschein polis forsakring forsakrings "
    "avtal avtals poliza contrato polizza contratto",
    "risk": "risk vehicle veh car insured risque vehicule risiko fahrzeug risico voertuig fordon riesgo vehiculo "
    "rischio veicolo",
    "client": "client customer cust kunde kunden klant kund cliente",
    "id": "id ident identifier identifiant key ref reference uuid",
    "row": "row record index unnamed obs",
    "premium": "premium premiums prem prime primes cotisation pramie praemie beitrag premie prima primas premio premi",
    "earned": "earned acquise acquises verdient verdiente verdiend verdiende intjanad devengada competenza",
    "current": "current curr actual final charged actuelle aktuell aktuelle huidige nuvarande attuale",
    "written": "written gross net annual annuelle emise brutto netto bruto anual emitida annuo lordo",
    "date": "date dt datum fecha data month quarter period mois monat maand manad mes mese periode periodo",
    "start": "start begin inception effective eff from debut effet beginn ingang ingangs aanvang inicio efecto "
    "inizio decorrenza effetto",
    "end": "end expiry expiration fin echeance ende ablauf eind einde slut vencimiento fine scadenza",
    "accident": "accident occurrence survenance unfall ocurrencia accadimento",
    "prior": "prior previous previously prev past last history hist historic lag old free bonus discount "
    "since anterieur anterieurs antecedents precedent precedente precedenti vor vorjahr frei freie vorig vorige "
    "vrij vrije tidigare fria anterior anteriores previos pregressi",
    "derived": "average avg mean per rate ratio freq frequency severity log pure capped cap excess large expected "
    "predicted flag ind indicator has moyen moyenne durchschnitt gemiddeld gemiddelde medel medio media",
    "lapse": "lapse lapsed lapses churn churned cancelled canceled cancellation renewed retained surrendered "
    "resilie resiliation storno storniert gekundigt royement opgezegd annullerad annullation anulada anulacion "
    "disdetta annullata",
    "sex": "sex gender sexe geschlecht geslacht kon sexo genero sesso",
    "": "of the total tot totale totaal totalt gesamt de des du di del dei van der",
}
_IDEA_OF = {word: idea for idea, words in _WORDS.items() for word in words.split()}
_LONGEST_WORD = max(map(len, _IDEA_OF))

PERIOD = re.compile(
    r"(?:(?:id|acc|accident|cal|cover|exposure|incident|loss|occurrence|pol|policy|underwriting|uw|.*calendar)[\W_]*)?"
    r"(?:year|yr|annee|année|exercice|jahr|jaar|år|año|anno)",
    re.I,
)
COORDINATE = re.compile(r"(^|[^a-z])(lat|lon|long|lng|latitude|longitude)([^a-z]|$)", re.I)
POSTCODE = re.compile(r"post_?code|postal|zip|plz|insee", re.I)


def ideas_in(name: str) -> frozenset[str]:
    """The ideas of a name's words, with UNKNOWN standing for every word that is not in the vocabulary."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", name[:100]) if not unicodedata.combining(each))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()
    # "No claims" is usually the discount, and "5y" a window of history.
    spaced = re.sub(r"(?<![a-z])no[\W_]*(?=claim)", "without ", spaced)
    spaced = re.sub(r"[0-9]+[\W_]*(y|yrs?|years?|ans)(?![a-z])", " prior ", spaced)
    ideas: set[str] = set()
    for word in re.findall(r"[^\W\d_]+", spaced):
        parts = _parts_of(word)
        ideas.update([_IDEA_OF[part] for part in parts] if parts else [UNKNOWN])
    return frozenset(ideas - {""})


@lru_cache(maxsize=4096)
def _parts_of(compound: str) -> tuple[str, ...] | None:
    """The known words that spell all of a compound. A partial match would find "sin" in "business"."""
    if compound in _IDEA_OF:
        return (compound,)
    for length in range(min(len(compound) - 1, _LONGEST_WORD), 0, -1):
        if compound[:length] in _IDEA_OF and (rest := _parts_of(compound[length:])):
            return compound[:length], *rest
    return None
