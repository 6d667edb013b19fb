// The user exports that are known by their headers. docs/import.md says which were confirmed, and how.
import type { Field } from "./headers.js";
import type { ValueWords } from "./left-flags.js";

/** For each field, the headers to try in order, written as in headers.ts. One usual email or login column comes before them. */
export interface KnownExport extends Partial<Record<Field, string>> {
  readonly product: string;
  /** A file is this export if it has all of these headers. */
  readonly marks: string;
  /** A pattern for the headers of its own columns that hold dates or flags, and say nothing about being at work. */
  readonly own?: string;
  /** Its headers that usually name a field, and here do not. */
  readonly not?: string;
  readonly words?: ValueWords;
}

export const KNOWN_EXPORTS: readonly KnownExport[] = [
  {
    product: "Google Workspace",
    marks: "First Name,Last Name,Email Address,Org Unit Path",
    own: "READ ONLY|UPLOAD ONLY|Change Password|Advanced Protection|Recovery",
    id: "Employee ID,Email Address",
    email: "Email Address",
  },
  {
    product: "Microsoft 365 or Entra",
    marks: "User principal name,Display name",
    own: "sync|licens|password|alternate|usage",
    id: "id,Employee ID,Object Id,ObjectGUID",
    name: "Display name",
    email: "mail,Email address,User principal name",
    login: "sAMAccountName,User principal name",
  },
  {
    product: "Active Directory (Export-Csv)",
    marks: "DistinguishedName,SamAccountName",
    own: "password|pwd|logon|lockout|lockedout|delegat|smartcard|encryption|preauth|protected|homedir|propagation|count|^(code|sDRights|instanceType)",
    id: "EmployeeID,EmployeeNumber,ObjectGUID,SID",
    name: "DisplayName,Surname+GivenName,Name",
    email: "EmailAddress,mail",
    login: "SamAccountName",
  },
  {
    product: "Okta",
    marks: "profile.login,status",
    own: "activated|changed",
    id: "id",
    email: "profile.email",
    login: "profile.login",
  },
  {
    product: "Okta",
    marks: "user.id,user.login",
    own: "activat|changed",
    id: "user.id",
    email: "user.email",
    login: "user.login",
    left: "user.status",
  },
  {
    product: "Slack",
    marks: "userid,fullname,displayname",
    own: "billing|has-sso",
    id: "userid",
    name: "fullname",
    left: "status",
  },
  {
    product: "kintone",
    marks: "ログイン名,表示名,使用状態",
    own: "表示優先度|タイムゾーン",
    id: "従業員ID,ログイン名",
    name: "表示名",
    login: "ログイン名",
  },
  {
    product: "kintone",
    marks: "Login name,Display name,New login name",
    id: "Employee ID,Login name",
    name: "Display name",
    login: "Login name",
    words: { status: { 1: false, 0: true } },
  },
  {
    product: "LINE WORKS",
    marks: "姓,名,ID,個人メール",
    id: "社員番号,ID",
    login: "ID",
    words: { 状態: { 登録待ち: false, 待機: false } },
  },
  { product: "Salesforce", marks: "Contact ID,Account Name", not: "Account Name", id: "Contact ID" },
  { product: "SmartHR", marks: "社員番号,姓,名,姓(ヨミガナ),在籍状況", id: "社員番号", email: "メールアドレス" },
  {
    product: "freee",
    marks: "従業員番号,姓,名,姓カナ,名カナ",
    id: "従業員番号",
    email: "メールアドレス,ログイン用メールアドレス",
  },
];
