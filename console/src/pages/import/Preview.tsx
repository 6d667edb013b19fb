// A dry run that follows the clerk's choices, and the import of exactly what it showed.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { useKept } from "../../lib/address";
import { cache } from "../../lib/api";
import { asFault } from "../../lib/faults";
import { t } from "../../lib/language";
import { dayOrNull } from "../../lib/time";
import { FaultText, Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/parts";
import { Check } from "./Check";
import { type Choices, type Holder, keptAs, queryOf, type Target } from "./choices";
import { findingText } from "./Findings";
import { Reading } from "./Reading";
import { type Finding, type Progress, type Report, upload } from "./upload";

/** `id` tells a file from an earlier one of the same name. */
export interface Held {
  readonly id: number;
  readonly file: File;
}

type Failure = { readonly refused: Finding } | { readonly fault: unknown };

function Failed({ failure }: { readonly failure: Failure }): ReactElement {
  const isUnknown = "fault" in failure && asFault(failure.fault).code === "UNREACHABLE";
  return (
    <Notice tone="bad">
      <div>
        {"refused" in failure ? findingText(failure.refused) : <FaultText error={failure.fault} />}
        {isUnknown &&
          t(
            "The import may have gone through: see “Earlier imports”. The same file twice does no harm.",
            "取り込みは完了している可能性があります。「取り込みの履歴」を確認してください。同じファイルを再度取り込んでも問題ありません。",
          )}
      </div>
    </Notice>
  );
}

interface Props {
  readonly held: Held;
  readonly target: Target;
  onApplying(isApplying: boolean): void;
  onImported(report: Report): void;
}

export function Preview({ held: { id, file }, target, onApplying, onImported }: Props): ReactElement {
  const [kept, keep] = useKept<Choices>(keptAs(target));
  const [progress, setProgress] = useState<Partial<Progress> | null>(null);
  const [failure, setFailure] = useState<Failure | null>(null);
  // These answers are about one file, so they are not kept with the other choices.
  const [holders, setHolders] = useState<readonly { fileId: number; parameter: string }[]>([]);
  const [once, setOnce] = useState<Pick<Choices, "complete" | "effective"> & { readonly fileId?: number }>({});
  const { complete, effective } = once.fileId === id ? once : {};
  const choices = { ...kept, complete, effective };
  const query = [
    queryOf(target, { ...choices, effective: dayOrNull(choices.effective ?? "") ?? "" }),
    String(new URLSearchParams({ fileName: file.name })),
    ...holders.flatMap(({ fileId, parameter }) => (fileId === id ? parameter : [])),
  ].join("&");
  const nameHolder = (rowId: string, holder: Holder): void =>
    setHolders([...holders, { fileId: id, parameter: `${holder}=${encodeURIComponent(rowId)}` }]);
  const preview = useQuery({
    queryKey: ["dry run", id, query],
    queryFn: ({ signal }) => upload(file, `${query}&dryRun=true`, { signal }),
    placeholderData: keepPreviousData,
    structuralSharing: false,
  });

  function choose({ complete, effective, ...lasting }: Choices): void {
    setFailure(null);
    setOnce({ fileId: id, complete, effective });
    keep(lasting);
  }
  function fail(how: Failure): void {
    setFailure(how);
    void cache.invalidateQueries();
  }
  async function apply(plan: string, passBrake: boolean): Promise<void> {
    setFailure(null);
    setProgress({});
    onApplying(true);
    try {
      const { report } = await upload(file, `${query}&plan=${plan}&passBrake=${passBrake}`, {
        onProgress: setProgress,
      });
      const [refused] = report.errors;
      if (refused) return fail({ refused });
      keep(null);
      onImported(report);
    } catch (fault) {
      fail({ fault });
    } finally {
      setProgress(null);
      onApplying(false);
    }
  }

  return (
    <Loaded from={preview}>
      {(outcome) => (
        <>
          <Reading outcome={outcome} choices={choices} choose={choose} />
          <Check
            outcome={outcome}
            choices={choices}
            choose={choose}
            nameHolder={nameHolder}
            apply={apply}
            isStale={preview.isFetching}
          >
            {failure && <Failed failure={failure} />}
            {progress && (
              <label className="progress">
                <span role="status">{t("Importing…", "取り込み中…")}</span>
                <progress value={progress.done} max={progress.total} />
              </label>
            )}
          </Check>
        </>
      )}
    </Loaded>
  );
}
