"""The words of headings in other languages, each with the English that the audit knows it by."""

import re
import unicodedata

_ACCENT = re.compile("[\u0300-\u036f]")
_TRANSLATIONS = {
    "patient": "patienten patientin proband probanden paciente sujeto paziente sujet doente pacjent pacjenta pacient "
    "hasta potilas beteg пациент пациента больной больного пацієнт ασθενής ασθενούς 患者 病人 환자 المريض מטופל",
    "mrn": "住院号 病历号 病案号 门诊号 カルテ番号 등록번호 prontuário pesel снилс",
    "number": "nummer numero número номер 编号 番号 번호 رقم",
    "name": "nom nombre nome naam navn namn nimi nama név jméno ime isim имя όνομα 名字 이름 الاسم اسم שם نام नाम ชื่อ",
    "surname": "vorname nachname familienname geburtsname prénom apellido apellidos cognome sobrenome voornaam "
    "achternaam nazwisko imię příjmení prezime soyad soyadı efternamn etternavn efternavn sukunimi фио піб фамилия "
    "отчество прізвище επώνυμο ονοματεπώνυμο 姓名 氏名 名前 성명",
    "doctor": "arzt ärztin operateur untersucher médecin chirurgien médico cirujano cirurgião chirurg chirurgo lekarz "
    "läkare doktor hekim врач хирург лікар ιατρός 医生 医师 医師 主治医 의사 الطبيب רופא",
    "address": "adresse anschrift strasse plz postleitzahl wohnort dirección domicilio indirizzo endereço adres адрес "
    "地址 住址 住所 주소",
    "phone": "telefon handy teléfono telefone telefoon телефон 电话 電話 전화",
    "email": "courriel correo",
    "date": "datum fecha tarih tarihi дата ημερομηνία 日期 年月日 تاريخ",
    "dob": "geburtstag naissance nascita nacimiento nascimento urodzenia рождения 生日",
    "born": "geboren geb nacido né nato",
    "comment": "kommentar bemerkung bemerkungen freitext notiz commentaire commentaires remarques comentario "
    "comentarios observaciones opmerkingen комментарий примечание 备注 備考",
    "age": "alter edad idade leeftijd età wiek věk yaş ålder alder ikä életkor usia umur возраст вік ηλικία "
    "年龄 年齢 年齡 나이 연령 العمر גיל",
    "time": "zeit tiempo temps tempo tijd czas süre süresi время 时间 時間",
    "days": "tage días jours giorni dagen dni дни дней 天数 日数",
    "months": "monate meses mois mesi maanden месяцы месяцев",
    "years": "jahre años années anni anos jaren",
    "followup": "nachbeobachtung seguimiento seguimento suivi takip izlem наблюдения 随访 追跡",
    "followup time": "nachbeobachtungszeit beobachtungszeit beobachtungsdauer",
    "survival": "überleben supervivencia sobrevida sobrevivência survie sopravvivenza overleving выживаемость 生存",
    "survival time": "überlebenszeit stime dtime",
    "death": "tod verstorben gestorben exitus muerte muerto fallecido fallecimiento óbito décès décédé decesso "
    "deceduto overleden zgon смерть смерти умер 死亡 사망",
    "outcome": "desenlace desfecho исход 转归 転帰",
    "recurrence": "rezidiv recidiva recurrencia récidive rechute recaída рецидив 复发 再発",
    "complication": "komplikation komplikationen complicación complicaciones complicanze осложнения 并发症",
    "stay": "verweildauer liegedauer estancia séjour degenza ligduur 住院天数 住院时间",
    "discharged": "entlassung entlassen egreso sortie dimissione ontslag выписки 出院 退院",
    "admitted": "aufnahme ingreso ricovero opname поступления 入院",
    "charges": "kosten coste costo coût custo стоимость 费用",
    "therapy": "therapie behandlung tratamiento traitement tratamento terapia лечение 治疗",
    "weight": "gewicht körpergewicht peso poids waga вес 体重",
    "height": "körpergröße talla altura estatura wzrost рост 身高 身長",
    "cholesterol": "cholesterin colesterol cholestérol colesterolo холестерин",
    "glucose": "glukose blutzucker glucosa glucemia glicemia glycémie глюкоза",
    "creatinine": "kreatinin creatinina créatinine креатинин",
    "haemoglobin": "hämoglobin hemoglobina hémoglobine emoglobina гемоглобин",
    "prior": "früher vorher previo previa antecedente antecedentes antécédent antécédents anamnese анамнез 既往",
    "family": "familiar familial familiale familiäre 家族",
}


def folded(text: str) -> str:
    """The text without accents, so that `Prénom` and `Prenom` are one word."""
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("ß", "ss"))))


ENGLISH = {folded(word): english.split() for english, words in _TRANSLATIONS.items() for word in words.split()}
# Chinese, Japanese, Korean, Thai and Hindi words are looked for inside a heading, the longest first.
UNSPACED = sorted((word for word in ENGLISH if word[0] >= "\u0900"), key=len, reverse=True)
