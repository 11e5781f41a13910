import "@rainbow-me/rainbowkit/styles.css";
import {
  darkTheme,
  lightTheme,
  RainbowKitProvider,
  useAccountModal,
  useChainModal,
  useConnectModal,
} from "@rainbow-me/rainbowkit";
import { useEffect, useEffectEvent } from "react";

function withDesignTokens(base: typeof lightTheme | typeof darkTheme): ReturnType<typeof lightTheme> {
  const theme = base({ accentColor: "var(--color-accent)", borderRadius: "medium" });
  return {
    ...theme,
    fonts: { body: "inherit" },
    colors: { ...theme.colors, modalBackground: "var(--color-raised)" },
  };
}

const theme = { lightMode: withDesignTokens(lightTheme), darkMode: withDesignTokens(darkTheme) };

/** Opens RainbowKit's connect, account or chain dialog, whichever applies, when `openCount` changes. */
export function RainbowModal({ openCount }: { openCount: number }) {
  return (
    <div className="contents *:contents">
      <RainbowKitProvider theme={theme} modalSize="compact" locale="en-US">
        <OpenOnMount key={openCount} />
      </RainbowKitProvider>
    </div>
  );
}

function OpenOnMount() {
  const [connect, account, chain] = [useConnectModal(), useAccountModal(), useChainModal()];
  const open = useEffectEvent(() =>
    (connect.openConnectModal ?? account.openAccountModal ?? chain.openChainModal)?.(),
  );
  useEffect(() => void open(), []);
  return null;
}
