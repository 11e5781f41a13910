"use client";

import { lazily } from "@/components/ui/on-demand";

// Lazy, or Next would send each page's code even to visitors who only see the welcome steps.
export const AgentPage = lazily(async () => (await import("@/components/agents/agent-page")).AgentPage);
export const AgentsPage = lazily(async () => (await import("@/components/agents/agents-page")).AgentsPage);
export const HistoryPage = lazily(
  async () => (await import("@/components/history/history-page")).HistoryPage,
);
export const OpenHistoryPage = lazily(
  async () => (await import("@/components/history/open-history")).OpenHistoryPage,
);
export const Overview = lazily(async () => (await import("@/components/overview/overview")).Overview);
export const PeersPage = lazily(async () => (await import("@/components/peers/peers-page")).PeersPage);
export const SettingsPage = lazily(
  async () => (await import("@/components/settings/settings-page")).SettingsPage,
);
export const TaskPage = lazily(async () => (await import("@/components/tasks/task-page")).TaskPage);
export const TasksPage = lazily(async () => (await import("@/components/tasks/tasks-page")).TasksPage);

/** An empty Next page for the URLs that `ClientRoutes` renders. */
export const ClientRoutePage = (): null => null;
