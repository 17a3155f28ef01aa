import { options, practising } from "../state/store";
import { Direction } from "./Direction";
import { Editor } from "./Editor";
import { FaultReport } from "./FaultReport";
import { Lesson, WhatToWatch } from "./Lesson";
import { Notes, Printed, ProgramError, Settings } from "./Messages";
import { Sliders } from "./Sliders";
import "./program.css";

export function ProgramPanel() {
  return (
    <section class="program-panel" aria-label="Program">
      <div>
        <h2>Program</h2>
        <Editor />
      </div>
      <ProgramError />
      <Settings />
      <FaultReport />
      {options.value.mode === "forward" && <Direction />}
      <Lesson />
      <Sliders />
      {/* These can give a gradient away. */}
      {!practising.value && [<Notes key="notes" />, <Printed key="printed" />]}
      <WhatToWatch />
    </section>
  );
}
