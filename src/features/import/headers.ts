// The usual headers, in English and Japanese.
import { headerKey, keySet, keysOf } from "./header-key.js";
import { FLAG_HEADERS } from "./left-flags.js";

const KANA = ["かな", "ふりがな", "よみがな", "よみ", "読み", "読み仮名"];
const READINGS = KANA.map(
  (k) => `${k},氏名${k},${k}氏名,名前${k},姓${k}+名${k},${k}姓+${k}名,${k}せい+${k}めい,氏名${k}姓+氏名${k}名`,
);

/** The numbers of someone's further posts. */
const FURTHER = [2, 3, 4, 5, 6, 7, 8, 9, 10];

/** A name in two columns, the family name first. */
const NAME_PARTS = `姓+名,氏+名,姓+名前,名字+名前,苗字+名前,氏名(姓)+氏名(名),氏名(氏)+氏名(名),職場氏名(氏)+職場氏名(名),last name+first name,
  family name+given name,surname+given name,surname+first name,surname+forename,surname+name,last name+name,sn+given name,
  profile.lastName+profile.firstName,name.familyName+name.givenName,user.lastName+user.firstName`;

/** A value in two columns is taken where no other column has it whole. A field with no usual header is read only with --map. */
const HEADERS = {
  id: "id,employee id,employee number,employee no,employee code,emp id,emp no,staff id,staff number,staff no,personnel number,社員番号,社員ID,社員No,社員コード,従業員番号,従業員ID,従業員No,従業員コード,職員番号,職員ID,職員コード",
  name: `name,full name,display name,employee name,staff name,氏名,名前,お名前,姓名,社員名,従業員名,職員名,社員氏名,従業員氏名,職員氏名,表示名,氏名(漢字),漢字氏名,${NAME_PARTS}`,
  reading: `reading,name reading,kana,name kana,furigana,せい+めい,${READINGS.join(",")}`,
  email:
    "email,email address,email 1,mail,mail address,work email,business email,primary email,メール,メールアドレス,メールアドレス1,メールアドレス(会社),会社メール,会社メールアドレス,Eメール,Eメールアドレス,電子メール",
  middle_name: "middle name,middle names,middle initial,profile.middleName,ミドルネーム",
  suffix: "suffix,name suffix,generational suffix",
  phone: "",
  login:
    "login,login id,login name,username,account name,sAMAccountName,ログイン,ログインID,ログイン名,ユーザー名,ユーザ名,アカウント名",
  left: Object.values(FLAG_HEADERS).join(),
  unit: "unit,org unit,department,department name,dept,organization,organisation,組織,組織名,部署,部署名,所属,所属部署,所属組織,所属名,部門,部門名,部署1 部署",
  unit_code:
    "unit code,org unit code,department code,dept code,組織コード,部署コード,所属コード,所属部署コード,部門コード",
  title: "title,job title,position,employee title,designation,役職,役職名,職位,肩書,肩書き,部署1 役職,役職1 役職",
  post_from: "from date,post start,post start date,assignment start,assignment start date,発令日,配属日,所属開始日",
  post_to: "to date,post end,post end date,assignment end,assignment end date,所属終了日",
  primary:
    "primary,is primary,primary post,primary position,primary assignment,主務兼務区分,主務・兼務,本務兼務区分,主兼区分,兼務区分,主務,主務フラグ,兼務フラグ",
  other_unit: `${FURTHER.map((n) => `部署${n} 部署`)},secondary department,兼務,兼務先,兼務部署,兼務所属,兼務組織`,
  other_title: `${FURTHER.map((n) => `役職${n} 役職,部署${n} 役職`)},secondary title,兼務役職,兼務先役職`,
  other_from: "兼務開始日",
  other_to: "兼務終了日",
  joined:
    "joined,join date,joining date,hire date,date hired,start date,first day,employee hire date,date of joining,date of hire,date joined,employment start date,commencement date,入社日,入社年月日,入職日,入職年月日,採用日,採用年月日",
  leaves:
    "leaves,leaving date,leave date,termination date,exit date,resignation date,separation date,date left,last day,term date,date of termination,date terminated,relieving date,date of leaving,last working day,last day worked,employment end date,contract end,contract end date,employee leave date time,契約終了日,契約満了日,雇用終了日,離職日,離職年月日,退職日,退職年月日,退社日,退社年月日,退職予定日",
  rehired: "rehired,rehire date,rehired date,date rehired,再入社日,再入社年月日,再雇用日",
  manager: "",
  former_name: "former name,maiden name,previous name,birth name,旧姓,旧氏名",
} as const;

export type Field = keyof typeof HEADERS;
export const FIELDS = Object.keys(HEADERS) as Field[];

/** Each column of these is one more post's, in the same order. */
export const OF_OTHER_POSTS: readonly Field[] = ["other_unit", "other_title", "other_from", "other_to"];

/** A file is a staff list without these fields. */
export const EXTRA_FIELDS: readonly Field[] = [
  "unit",
  "unit_code",
  "title",
  "post_from",
  "post_to",
  "primary",
  ...OF_OTHER_POSTS,
  "middle_name",
  "suffix",
  "joined",
  "leaves",
  "rehired",
  "former_name",
];

export const USUAL = new Map(FIELDS.map((field) => [field, HEADERS[field] ? keysOf(HEADERS[field]) : []]));
/** The id where a file has no other, and else the login id. */
export const USER_ID = keysOf("user id,ユーザーID,ユーザID");
const LOGINS = `username,login,${HEADERS.login},user principal name`;
const EMAILS = `${HEADERS.email},emails,emails.0.address,user email`;
/** In a service's own list of its users, best first. */
export const OF_ACCOUNTS = new Map<Field, string[][]>([
  ["id", keysOf(`id,user id,uid,account id,ユーザーID,${LOGINS},${EMAILS}`)],
  ["login", keysOf(LOGINS)],
  ["email", keysOf(EMAILS)],
  ["left", keysOf(`${FLAG_HEADERS.left},${FLAG_HEADERS.active}`)],
]);
/** The level below the unit's. */
export const SUB_UNIT = keySet("sub department,sub dept,sub unit,sub division");
export const NAME_PAIRS = keysOf(NAME_PARTS);
export const FAMILY_NAMES = keySet(NAME_PARTS.replace(/\+[^,]+/g, ""));

export function isPassword(header: string): boolean {
  return /password|passwd|^(pass|pwd?)$|ぱすわーど|暗証/.test(headerKey(header));
}
