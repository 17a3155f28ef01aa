import { useEffect, useRef } from "preact/hooks";
import { ProblemPicker } from "../practice/ProblemPicker";
import { exampleId } from "../session/session";
import { options, practising } from "../state/store";
import { Differentiate } from "./Differentiate";
import { Direction } from "./Direction";
import { Editor } from "./Editor";
import { FaultReport } from "./FaultReport";
import { Lesson, Welcome } from "./Lesson";
import { Notes, Printed, ProgramError, Settings, WouldRaise } from "./Messages";
import { Sliders } from "./Sliders";
import { YourPrograms } from "./YourPrograms";
import "./program.css";

export function ProgramPanel() {
  const panel = useRef<HTMLElement>(null);
  // "Next lesson" is at the bottom, and the next lesson starts at the top.
  useEffect(() => panel.current?.scrollTo(0, 0), [exampleId.value]);
  return (
    <section ref={panel} class="program-panel" aria-label="Program">
      <div>
        <div class="program-heading">
          <h2>Program</h2>
          <YourPrograms />
        </div>
        <Editor />
      </div>
      <ProgramError />
      <WouldRaise />
      <Lesson />
      <Differentiate />
      <Settings />
      <FaultReport />
      {options.value.mode === "forward" && <Direction />}
      <Sliders />
      {/* Each of the others can give a gradient away. */}
      {practising.value ? (
        <ProblemPicker />
      ) : (
        <>
          <Notes />
          <Printed />
          <Welcome />
        </>
      )}
    </section>
  );
}
