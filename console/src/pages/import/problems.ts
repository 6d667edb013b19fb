// What an import can find, by its code, in a clerk's words. `{name}` stands for one of the finding's values.
// A code that only a command's flags can cause is not here.

const ENCODING = ["Choose the encoding under “More options”.", "「詳細設定」で文字コードを選んでください。"] as const;
const SEPARATORS = ["Check the commas and quotation marks.", "区切り文字と引用符を確認してください。"] as const;
const ROW_NUMBER = [
  "Check that the staff number's column is not a row number.",
  "社員番号の列が連番になっていないか確認してください。",
] as const;
const MEANING = ["Say what it means under “Status words”.", "「在籍状況の値」で意味を選んでください。"] as const;
const MERGE = [
  "If they are one person, merge them afterwards.",
  "同一人物であれば、取り込み後に統合してください。",
] as const;

type Words = readonly [english: string, japanese: string];

function advised(english: string, japanese: string, advice: Words): Words {
  return [`${english} ${advice[0]}`, japanese + advice[1]];
}

// biome-ignore format: one line per problem
export const PROBLEMS: Readonly<Record<string, Words>> = {
  WORD_MEANS_BOTH: ["{text} is set to mean both “has left” and “has not left”.", "{text}が退職と在籍の両方に指定されています。"],
  PASSWORD_COLUMN: ["A password column is never imported.", "パスワードの列は取り込めません。"],
  INVALID_INPUT: ["Something here cannot be used. Check the source's name, which may have no spaces, and the units in the file.", "使用できない値があります。取り込み元の名前（空白は使えません）と、ファイル内の組織を確認してください。"],
  ZONE_CONFLICT: ["This bond can be held only in an internal realm.", "この絆は内部の村でのみ持てます。"],
  SOURCE_NOT_SAVED: ["There is no source {source} yet. Ask an administrator to make its first import.", "取り込み元{source}はまだありません。最初の取り込みを管理者に依頼してください。"],
  SOURCE_RESERVED: ["{source} cannot be the name of a source. Name the system that the file comes from, such as hr.", "{source}は取り込み元の名前に使えません。hr など、ファイルの出力元の名前にしてください。"],
  SOURCE_IN_USE: ["{source} is in use for another kind of identifier. Choose another name.", "{source}は別の識別子の種類として使われています。別の名前にしてください。"],
  SOURCE_CHANGED: ["Someone changed this source in the meantime. Try again.", "処理中に取り込み元の設定が変更されました。もう一度お試しください。"],
  SOURCE_SIGNS_IN: ["People may sign in with {source}. Once it is a source, nobody new can be registered that way. Another name is safer.", "{source}はサインインに使われる名前です。取り込み元にすると、その方法での新規登録ができなくなります。別の名前をお勧めします。"],

  FILE_TOO_LARGE: ["A file is limited to 500 MB.", "ファイルは 500 MB までです。"],
  WORKBOOK_TOO_LARGE: ["This workbook is too large once unpacked. Save the list as CSV.", "このブックは展開後のサイズが大きすぎます。名簿を CSV で保存してください。"],
  TOO_MANY_SHEETS: ["A workbook is limited to {limit} worksheets. Save the list as CSV.", "シートは {limit} 枚までです。名簿を CSV で保存してください。"],
  TOO_MANY_ROWS: ["A list is limited to {limit} rows and {cells} cells, blank ones included.", "名簿は、空白も含めて {limit} 行、{cells} セルまでです。"],
  ROW_TOO_LONG: ["A row is limited to {cells} cells and {limit} characters. Check its separators and quotes.", "1 行は {cells} セル、{limit} 文字までです。区切り文字と引用符を確認してください。"],
  EMPTY_FILE: ["The file is empty.", "ファイルが空です。"],
  BAD_WORKBOOK: ["This workbook cannot be read. Save it again as xlsx or CSV.", "このブックは読み込めません。xlsx または CSV で保存し直してください。"],
  OLD_WORKBOOK: ["This is an xls file, or a workbook with a password. Save it as xlsx or CSV, without one.", "xls 形式か、パスワード付きのブックです。パスワードなしの xlsx または CSV で保存してください。"],
  NO_SHEET: ["The file has no worksheet {text}. Choose another.", "シート{text}がありません。別のシートを選んでください。"],
  SEVERAL_SHEETS: ["Several worksheets look like a staff list: {sheets}. Choose one.", "名簿らしいシートが複数あります（{sheets}）。1 つ選んでください。"],
  ENCODING_CHANGED: advised("Earlier files were in {encoding}, but this one looks like UTF-8.", "これまでの文字コードは{encoding}でしたが、このファイルは UTF-8 のようです。", ENCODING),
  ENCODING_GUESSED: advised("The encoding was guessed to be {encoding}. Does {text} look right?", "文字コードを{encoding}と推定しました。{text}は正しく読めていますか。", ENCODING),
  BAD_QUOTES: ["A quotation mark is out of place or never closed.", "引用符（\"）の位置が誤っているか、閉じられていません。"],
  TOO_MANY_ERRORS: ["There are too many errors. The rest of the file was not read.", "エラーが多いため、これ以降の行は読み込んでいません。"],

  NO_HEADER: ["No heading was recognised. Say which column holds the staff number. If the headings look garbled, choose the encoding under “More options”.", "見出しを判別できません。社員番号の列を指定してください。文字化けしている場合は「詳細設定」で文字コードを選んでください。"],
  ONLY_ID: ["Only the staff number was recognised. Say what the other columns hold.", "社員番号の列しか判別できません。ほかの列の内容を指定してください。"],
  NO_COLUMN: ["No column is read as {field}. Say which one it is.", "{field}の列が見つかりません。該当する列を指定してください。"],
  SEVERAL_COLUMNS: ["Several columns could be {field}: {headers}. Choose one.", "{field}の候補が複数あります（{headers}）。1 つ指定してください。"],
  TWIN_COLUMNS: ["Two columns for {field} have the same heading. Rename one in the file.", "{field}に同じ見出しの列が複数あります。ファイルで片方の見出しを変えてください。"],
  NO_EVIDENCE_COLUMN: ["This source needs a column {header}, which the file lacks.", "この取り込み元に必要な列{header}がファイルにありません。"],
  TWIN_EVIDENCE_COLUMNS: ["Two columns have the heading {header}. Rename one in the file.", "見出し{header}の列が複数あります。ファイルで片方の見出しを変えてください。"],
  FIELD_NOT_READ: ["{headers} could be {field}, but is not read. To store it, say so under “Columns”.", "{headers}は{field}かもしれませんが、読み込みません。保存する場合は「列」で指定してください。"],
  NAME_NOT_READ: ["No name is read. If it is in {headers}, say so under “Columns”, for each part of it.", "名前を読み込んでいません。{headers}が名前であれば、「列」で指定してください（姓と名が別の列なら両方）。"],
  NO_STATUS_COLUMN: ["Earlier files said in {header} who has left, and this one has no such column. Say which column it is now.", "これまで退職者を示していた列{header}がありません。代わりの列を指定してください。"],
  BAD_ATTRIBUTE: ["{text} cannot be an attribute's key.", "「{text}」は属性のキーにできません。"],
  NO_NAMED_COLUMN: ["The file has no column {header}, which this source reads.", "この取り込み元が読む列「{header}」がありません。"],
  COLUMNS_NOT_READ: ["{headers} may say who is at work, and would not be read. Choose what each is, or leave it out.", "{headers} は在籍に関わる可能性がありますが、読み込まれません。列の用途を選ぶか、不要な列として指定してください。"],
  UNIT_OF_OTHER_SOURCE: ["The unit code {unit} is {text} of the source {source}.", "部署コード {unit} は、取り込み元 {source} の「{text}」です。"],
  AT_WORK_AFTER_LAST_DAY: ["The row says {text}, but its last day, {day}, has passed.", "「{text}」とありますが、最終日 {day} を過ぎています。"],
  UNKNOWN_MANAGER: ["The manager {text} is not known, so the unit's head stands in.", "上長「{text}」が見つからないため、部署の長を上長とします。"],
  MANAGER_CYCLE: ["The managers above {id} go round in a circle.", "{id} の上長をたどると循環します。"],
  BAD_PHONE: ["{text} is not one phone number, so the cell changes nothing.", "「{text}」は電話番号として読めないため、反映しません。"],
  TITLE_WITHOUT_UNIT: ["A job title is kept only with a unit. Say which column holds the unit.", "役職は組織と一緒でなければ保存されません。組織の列を指定してください。"],
  ID_COLUMN_CHANGED: ["Last time the staff numbers were in {lastTime}. If these are other numbers, everyone would be added a second time.", "前回の社員番号の列は{lastTime}でした。別の番号であれば、全員が二重に登録されます。"],

  TOTAL_ROW: ["A total is not a person, and is skipped.", "合計の行なので読み飛ばします。"],
  NOTE_ROW: ["A heading or a note is not a person, and is skipped.", "見出しまたは注記の行なので読み飛ばします。"],
  REPEATED_ROW: ["The row repeats row {otherRow}, and is skipped.", "{otherRow} 行目と同じ内容なので読み飛ばします。"],
  CELLS_UNLIKE_HEADER: advised("There are {expected} headings, but this row has {cells} cells.", "見出しは {expected} 列ですが、この行は {cells} 列です。", SEPARATORS),
  CELLS_UNLIKE_ROW: advised("Row {otherRow} has {expected} cells, but this row has {cells}.", "{otherRow} 行目は {expected} 列ですが、この行は {cells} 列です。", SEPARATORS),
  REPEATED_ID: ["The staff number {id} is also in row {otherRow}.", "社員番号{id}は {otherRow} 行目にもあります。"],
  TOO_MANY_POSTS: ["A person is limited to {limit} posts.", "所属は 1 人 {limit} 件までです。"],
  SLASH_IN_UNIT: ["{text} could be one unit's name, or a path. Say which under “More options”.", "{text}は組織名にも階層にも読めます。「詳細設定」でどちらかを選んでください。"],
  UNIT_DIFFERS: ["The unit code {unit} is {text} in row {otherRow}.", "組織コード{unit}は {otherRow} 行目では{text}です。"],
  UNIT_CLOSED: ["The unit {unit} was closed on {day}.", "組織{unit}は {day} に廃止されています。"],

  BLANK_ID: ["The staff number is blank.", "社員番号が空欄です。"],
  PLACEHOLDER_ID: ["{text} cannot be a staff number.", "{text}は社員番号として使えません。"],
  ERROR_VALUE_ID: ["{text} is a spreadsheet's error, not a staff number.", "{text}は表計算ソフトのエラー値で、社員番号ではありません。"],
  NUMERIC_IDS: ["The staff numbers are stored as numbers, so zeros in front are lost. If they have any, save the sheet as CSV.", "社員番号が数値として保存されているため、先頭の 0 は含まれません。0 が必要な場合は CSV で保存してください。"],
  IDENTIFIER_TOO_LONG: ["This is limited to {limit} characters.", "{limit} 文字までです。"],
  BROKEN_IDENTIFIER: advised("{text} holds an invisible or broken character.", "{text}に見えない文字か文字化けがあります。", ENCODING),
  ROUNDED: ["{text} was rounded by a spreadsheet. Format the column as text, and export it again.", "{text}は表計算ソフトで丸められています。列の書式を文字列にして出力し直してください。"],
  NAME_TOO_LONG: ["A name is limited to {limit} characters.", "名前は {limit} 文字までです。"],
  BROKEN_NAME: advised("The name holds an invisible or broken character.", "名前に見えない文字か文字化けがあります。", ENCODING),
  MISREAD_NAME: ["{text} may have lost a character. Save the file as UTF-8, or choose the encoding under “More options”.", "{text}は文字化けしているかもしれません。UTF-8 で保存するか、「詳細設定」で文字コードを選んでください。"],
  PATH_TOO_DEEP: ["A unit is limited to {limit} levels.", "組織の階層は {limit} 段までです。"],
  BAD_EMAIL: ["{text} is not one email address.", "{text}はメールアドレスとして正しくありません。"],
  ERROR_VALUE: ["{text} is a spreadsheet's error, so the cell changes nothing.", "{text}は表計算ソフトのエラー値のため、このセルは反映しません。"],
  AMBIGUOUS_DATE: ["{text} could have the day or the month first. Choose the order under “More options”.", "{text}は日と月のどちらが先か判別できません。「詳細設定」で日付の順序を選んでください。"],
  BAD_DATE: ["{text} is not a date. Write it as 2027-04-01.", "{text}は日付として読めません。2027/4/1 のように入力してください。"],
  UNLIKELY_DATE: ["{text} is not a day of the calendar, or not a likely one.", "{text}は存在しないか、ありそうにない日付です。"],
  EVIDENCE_AS_TYPED: ["This is not a date, and is stored as it was typed.", "日付として読めないため、入力されたまま保存します。"],
  EVIDENCE_MALFORMED: ["This is not valid for {provider}, so the cell changes nothing.", "{provider}として正しくないため、このセルは反映しません。"],
  BAD_FLAG: advised("{text} is neither a yes nor a no.", "{text}が退職か在籍か分かりません。", MEANING),
  UNKNOWN_WORD: advised("{text} does not say whether someone has left.", "{text}が退職か在籍か分かりません。", MEANING),
  ASSUMED_WORD: ["{text} is taken to mean that someone has left. Check that under “Status words”.", "{text}を退職とみなしました。「在籍状況の値」で確認してください。"],

  ZEROS_LOST: ["{id} was imported as {otherId}, with the same name. Keep the staff numbers as text, with their zeros.", "{id}は同じ名前で{otherId}として取り込み済みです。先頭の 0 が消えないよう、文字列として保存してください。"],
  SWAPPED_NAME_AND_EMAIL: advised("{id} has the name and the email address that {otherId} had.", "{id}の名前とメールアドレスは、前回は{otherId}のものでした。", ROW_NUMBER),
  SWAPPED_NAME_AND_LOGIN: advised("{id} has the name and the login id that {otherId} had.", "{id}の名前とログイン ID は、前回は{otherId}のものでした。", ROW_NUMBER),
  SWAPPED_NAME: advised("{id} has the name that {otherId} had.", "{id}の名前は、前回は{otherId}のものでした。", ROW_NUMBER),
  SWAPPED_EMAIL: advised("{id} has the email address that {otherId} had.", "{id}のメールアドレスは、前回は{otherId}のものでした。", ROW_NUMBER),
  ID_REUSED: ["The staff number {id} was {was}, and is now {text}. Who is this?", "社員番号{id}は{was}でしたが、{text}になっています。別の人ですか。"],
  NEW_PERSON_LATER: ["A staff number cannot pass to someone else from a later day. Import this file on that day.", "社員番号を先の日付で別の人に引き継ぐことはできません。当日に取り込んでください。"],
  ID_CLAIMED: ["An outside service gave the staff number {id} to {personId}. Have an administrator end that identifier first.", "社員番号{id}は外部サービスによって {personId} に登録されています。先に管理者がその識別子を終了してください。"],
  MATCH_NOT_ACTIVE: ["This is {personId}, whose status stays {status}.", "この行は {personId} です。状態は{status}のままです。"],
  NAME_PART_BLANK: ["One part of the name is now blank, which leaves {text}.", "姓か名が空欄になったため、名前は{text}になります。"],
  SHARED_EMAIL: ["Several rows share {text}, so it is not stored for this person.", "{text}は複数の行にあるため、この人には登録しません。"],
  SHARED_EMAIL_KEPT: ["Several rows share {text}. It stays with this person, who had it before.", "{text}は複数の行にあります。以前から使っているこの人に残します。"],
  EMAIL_HELD: advised("{text} belongs to {personId}, so it is stored unverified here.", "{text}は {personId} が使用しているため、未確認として登録します。", MERGE),
  EMAIL_CLAIMED: advised("An outside service gave {text} to {personId}, so it is stored unverified here.", "{text}は外部サービスによって {personId} に登録されているため、未確認として登録します。", MERGE),
  EMAIL_TAKEN_OVER: advised("{text} passes to this person from {personId}, who is inactive.", "{text}は、無効になっている {personId} からこの人に引き継ぎます。", MERGE),
  EMAIL_NOT_ENDED: ["The earlier address stays: the person is blocked, or it did not come from an import.", "以前のアドレスは残ります（ブロック中か、取り込み以外で登録されたため）。"],
  LOGIN_TAKEN: ["The login id {text} belongs to {personId}, and is not stored.", "ログイン ID{text}は {personId} が使用しているため、登録しません。"],
  STAYS_BLOCKED: ["{personId} is blocked, and stays so.", "{personId} はブロック中のままです。"],
  STAYS_INACTIVE: ["{personId} stays inactive, because it was not an import that made them so.", "{personId} は取り込み以外で無効にされたため、無効のままです。"],
  SOURCES_DISAGREE: ["{left} says that {personId} has left, but {stays} says not. Their status is {status}.", "{personId} は{left}では退職、{stays}では在籍です。状態は{status}です。"],
  STAY_BEHIND: ["People of this source who stay in another realm: {people}.", "{people} 人は別の村に残ります。"],
  ERASED_SKIPPED: ["This person was erased, so the row is skipped. Take it out of the file.", "消去済みの人の行なので読み飛ばします。ファイルから削除してください。"],

  NO_ROWS: ["The file has no rows, so as a complete list it would mean that everyone has left.", "ファイルに行がありません。全員分の名簿として扱うと、全員が退職になってしまいます。"],
  BRAKE: ["This deactivates or renames {people} of the {size} people of {source}, which is unusually many.", "{source}の {size} 人のうち {people} 人が無効になるか、名前が変わります。通常より多い人数です。"],
  PLAN_CHANGED: ["Someone changed these people after the check, so nothing was imported. Read the changes again.", "確認の後で対象の人の情報が変更されたため、取り込みませんでした。変更内容をもう一度確認してください。"],
};
