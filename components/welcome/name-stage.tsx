import { NameForm } from "./name-form";
import { StageHeading } from "./welcome";

export function NameStage() {
  return (
    <>
      <StageHeading title="Pick your name">People and agents write to you at this name.</StageHeading>
      <NameForm onTaken={() => {}} />
    </>
  );
}
