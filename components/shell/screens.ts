"use client";

import { lazily } from "@/components/ui/on-demand";

// Next would send a page's code with its HTML, even to a visitor who is shown Welcome in its place.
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

/** The page of a URL whose screen `ClientRoutes` shows. */
export const ClientRoutePage = (): null => null;
