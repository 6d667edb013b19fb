// The rules, each change with a preview of who gains and loses.
import type { ReactElement, ReactNode } from "react";
import { graphql } from "../../generated";
import type { EffectFragment, RuleFragment, SaveAccessRuleInput } from "../../generated/graphql";
import { useSettled } from "../../lib/address";
import { change, Fault, useData } from "../../lib/api";
import { t } from "../../lib/language";
import { type Option, useSession } from "../../lib/session";
import { Action } from "../../ui/Action";
import { type Control, chosenIn, Field, orNull, typedList } from "../../ui/Field";
import { FaultText, Loaded } from "../../ui/Loaded";
import { Card, Facts, Notice, PersonLink } from "../../ui/parts";
import { UnitPicker } from "../../ui/pickers";
import { Table } from "../../ui/Table";
import { RuleText } from "./RuleText";

const RULES = graphql(`query Rules { accessRules { ...Rule } }`);
graphql(
  `fragment Effect on AccessRulePayload { gaining losing gainers { ...Named } losers { ...Named } braked changed userErrors { ...Refusal } }`,
);
const SAVE = graphql(
  `mutation SaveRule($input: SaveAccessRuleInput!) { result: saveAccessRule(input: $input) { ...Effect } }`,
);
const DELETE = graphql(
  `mutation DeleteRule($input: DeleteAccessRuleInput!) { result: deleteAccessRule(input: $input) { ...Effect } }`,
);

interface EffectProps {
  readonly control: Control;
  /** Names the change, so that a tick holds for this one only. */
  readonly of: string;
  readonly from: Parameters<typeof Loaded<{ result: EffectFragment }>>[0]["from"];
}

function Effect({ control: { id, value, set }, of, from }: EffectProps): ReactElement {
  const people = (count: number, some: EffectFragment["gainers"]): ReactNode => (
    <span className="badges">
      <strong>{count}</strong>
      {some.map((one) => (
        <PersonLink key={one.id} person={one} />
      ))}
      {count > some.length && "…"}
    </span>
  );
  return (
    <output id={id} className="matches" aria-busy={from.isFetching}>
      <Loaded from={from}>
        {({
          result: {
            gaining,
            gainers,
            losing,
            losers,
            braked,
            userErrors: [refusal],
          },
        }) =>
          refusal ? (
            <Notice tone="warn">
              <FaultText error={new Fault(refusal.code, refusal.message)} />
            </Notice>
          ) : (
            <>
              {braked && (
                <Field
                  name="brake"
                  kind="check"
                  label={t(
                    "Unusually many lose an account, and that is right",
                    "通常より多くの人がアカウントを失うことを確認した",
                  )}
                  value={value === of ? "on" : ""}
                  set={(on) => set(on && of)}
                />
              )}
              <Facts
                of={[
                  [t("Gain it", "対象になる人"), people(gaining, gainers)],
                  [t("Lose it", "対象外になる人"), people(losing, losers)],
                ]}
              />
            </>
          )
        }
      </Loaded>
    </output>
  );
}

function inputOf(
  rule: RuleFragment | undefined,
  { place = "", bondCodes, unitIds, titles = "", attributes = "" }: Readonly<Record<string, string>>,
): SaveAccessRuleInput {
  const [, realmKey = "", service = ""] = /^(\S*) (.*)$/.exec(place) ?? [];
  const pairs = typedList(attributes).map((pair) => pair.split(/[=＝](.*)/).map((part) => part.trim()));
  return {
    id: rule?.id,
    realmKey: rule?.realmKey ?? realmKey,
    service: rule?.service ?? service,
    bondCodes: orNull(chosenIn(bondCodes)),
    unitIds: orNull(chosenIn(unitIds)),
    titles: orNull(typedList(titles)),
    attributes: orNull(pairs.map(([key = "", value = ""]) => ({ key, value }))),
  };
}

function SavePreview({
  control,
  input,
}: {
  readonly control: Control;
  readonly input: SaveAccessRuleInput;
}): ReactElement {
  const of = useSettled(JSON.stringify(input));
  return (
    <Effect
      control={control}
      of={of}
      from={useData(SAVE, { input: { ...JSON.parse(of), dryRun: true } }, { keep: true })}
    />
  );
}

function DeletePreview({ control, id }: { readonly control: Control; readonly id: string }): ReactElement {
  return <Effect control={control} of={id} from={useData(DELETE, { input: { id, dryRun: true } })} />;
}

const effectField = () => ({ name: "passBrake", label: t("Who gains and loses", "影響を受ける人") }) as const;

function EditRule({ rule }: { readonly rule?: RuleFragment }): ReactElement {
  const { registry, bondOptions } = useSession();
  const places = registry.realms.flatMap(({ key, name, services }) =>
    services.map((one): Option => [`${key} ${one}`, `${one} · ${name}`]),
  );
  const commas = t("With commas between them.", "カンマ区切り。");
  return (
    <Action
      id={`rule-${rule?.id ?? ""}`}
      look={rule && "quiet"}
      label={rule ? t("Edit", "編集") : t("Add a rule", "ルールを追加")}
      title={rule && t(`Edit a rule for ${rule.service}`, `${rule.service} のルールを編集`)}
      needs={["identity:admin"]}
      fields={[
        !rule && {
          name: "place",
          standsFor: "service",
          label: t("Service", "サービス"),
          options: places,
          required: true,
        },
        {
          name: "bondCodes",
          kind: "checks",
          label: t("Bonds", "絆"),
          options: bondOptions,
          initial: rule?.bondCodes?.join(),
        },
        {
          name: "unitIds",
          label: t("Units, with those below them", "組織（下位組織を含む）"),
          initial: rule?.units?.map(({ id }) => id).join(),
          control: (control, values) => (
            <UnitPicker control={control} by="id" many realmKey={inputOf(rule, values).realmKey} />
          ),
        },
        { name: "titles", label: t("Titles", "役職"), hint: commas, initial: rule?.titles?.join(", ") },
        {
          name: "attributes",
          label: t("Attributes", "属性"),
          hint: commas,
          placeholder: "employment=regular",
          initial: rule?.attributes?.map(({ key, value }) => `${key}=${value}`).join(", "),
        },
        {
          ...effectField(),
          control: (control, values) => <SavePreview control={control} input={inputOf(rule, values)} />,
        },
      ]}
      submit={async (values) => {
        const input = inputOf(rule, values);
        if (input.attributes?.some(({ key, value }) => !key || !value))
          throw new Fault("NOT_A_PAIR", "", ["attributes"]);
        return change(SAVE, { ...input, passBrake: values.passBrake === JSON.stringify(input) });
      }}
    >
      <p>{t("A person must meet every part that you fill in.", "入力したすべての条件を満たす人が対象になります。")}</p>
    </Action>
  );
}

export function Rules(): ReactElement {
  const { realmName } = useSession();
  const remove = ({ id, service }: RuleFragment): ReactElement => (
    <Action
      id={`delete-${id}`}
      look="quiet"
      label={t("Delete", "削除")}
      title={t(`Delete a rule for ${service}`, `${service} のルールを削除`)}
      verb={t("Delete", "削除")}
      needs={["identity:admin"]}
      fields={[{ ...effectField(), control: (control) => <DeletePreview control={control} id={id} /> }]}
      submit={({ passBrake }) => change(DELETE, { id, passBrake: passBrake === id })}
    />
  );
  return (
    <Card title={t("Rules", "ルール")} actions={<EditRule />}>
      <p className="hint">
        {t(
          "A service with no rule is due to everyone in its realm.",
          "ルールのないサービスは、その村の全員が対象です。",
        )}
      </p>
      <Loaded from={useData(RULES, {})}>
        {({ accessRules }) => (
          <Table
            rows={accessRules ?? []}
            keyOf={({ id }) => id}
            empty={t("None.", "ありません。")}
            columns={[
              [t("Service", "サービス"), ({ service }) => service],
              [t("Realm", "村"), ({ realmKey }) => realmName(realmKey)],
              [t("Due to", "対象"), (rule) => <RuleText rule={rule} />],
              [
                "",
                (rule) => (
                  <>
                    <EditRule rule={rule} />
                    {remove(rule)}
                  </>
                ),
              ],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
