"use client";

import { lazyWithRetry, lazyWithSkeleton } from "@/components/ui/lazy";

// Lazy, or Next would send each page's code even to visitors who only see the welcome steps.
export const AgentPage = lazyWithRetry(
  async () => (await import("@/components/agents/agent-page")).AgentPage,
);
export const AgentsPage = lazyWithRetry(
  async () => (await import("@/components/agents/agents-page")).AgentsPage,
);
export const HistoryPage = lazyWithRetry(
  async () => (await import("@/components/history/history-page")).HistoryPage,
);
export const OpenHistoryPage = lazyWithRetry(
  async () => (await import("@/components/history/open-history-page")).OpenHistoryPage,
);
export const OverviewPage = lazyWithRetry(
  async () => (await import("@/components/overview/overview-page")).OverviewPage,
);
export const PeersPage = lazyWithRetry(async () => (await import("@/components/peers/peers-page")).PeersPage);
export const SettingsPage = lazyWithRetry(
  async () => (await import("@/components/settings/settings-page")).SettingsPage,
);
export const TaskPage = lazyWithRetry(
  async () => (await import("@/components/activity/task/task-page")).TaskPage,
);
export const ActivityPage = lazyWithRetry(
  async () => (await import("@/components/activity/list/activity-page")).ActivityPage,
);
export const TurnPage = lazyWithRetry(
  async () => (await import("@/components/activity/turn/turn-page")).TurnPage,
);

/** An empty Next page for the URLs that `ClientRoutes` renders. */
export const ClientRoutePage = (): null => null;

export const NotFoundPage = lazyWithRetry(async () => (await import("@/components/ui/fallbacks")).NotFound);
export const ErrorPage = lazyWithSkeleton(
  async () => (await import("@/components/ui/fallbacks")).ErrorFallback,
);
